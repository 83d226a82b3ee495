"""The methods, third part: scores, statistics and software."""

import math
import platform
from collections.abc import Iterator
from importlib import metadata

from synthtrial.outputs.stats import COLUMN
from synthtrial.report import opening
from synthtrial.report.paper.draft import Part, ask, say
from synthtrial.report.release import __version__
from synthtrial.report.sections import probabilities
from synthtrial.report.study import Study
from synthtrial.wording import sentences, words

_LIBRARIES = ("torch", "torchvision", "timm", "scikit-learn", "scipy", "numpy", "pandas", "pillow", "matplotlib", "dvc")


def parts(study: Study) -> Iterator[Part]:
    summary = study.test.summary
    family = sum(each.p_holm is not None for each in summary.comparisons)
    statistics = sentences.methods(summary, family, (" [@obuchowski]", " [@holm]"))
    columns = study.test.tables["subgroups"][COLUMN].unique()
    subgroups = (
        f"Scores were also taken by {words.listed(columns)}, as an exploratory analysis." if len(columns) else ""
    )
    how = "Occlusion of bands of slices" if study.audit.volumes else "Grad-CAM [@gradcam]"
    maps = f"{how} showed where the best system looked in right and wrong answers."
    paragraphs = [say("metrics", _metrics(study)), say("prevalence", _prevalence(study)), say("fairness", subgroups)]
    yield Part("Methods", "Evaluation", [*paragraphs, say("explanation", maps * (not study.heat.why_none))])
    planned = ask("planned", "Say how the study's size was decided, and whether the margin was fixed in advance.")
    yield Part(
        "Methods",
        "Statistical analysis",
        [say("statistics", [statistics, *_level(study)]), say("size", _size(study)), planned],
    )
    yield Part("Methods", "Software", [say("software", _software(study))])


def _metrics(study: Study) -> Iterator[str]:
    positive = study.test.summary.positive
    rates = f"sensitivity and specificity for “{positive}”" if positive else "each class's sensitivity"
    many = ", averaged over each class against the rest" * (len(study.design.classes) > 2)
    yield (
        "We report balanced accuracy (the mean of the classes' sensitivities), the area under the ROC curve "
        f"(AUC{many}), and {rates}, with {opening.level(study)} intervals."
    )
    yield (
        "Probabilities were judged by the Brier score [@brier] (half the sum of squared errors over the classes), the "
        "expected calibration error in ten bins, and decision curves [@vickers]."
    )


def _prevalence(study: Study) -> Iterator[str]:
    if study.balanced:
        yield (
            "As training weighted the classes equally, probabilities were first moved by Bayes' rule [@saerens] to "
            f"{probabilities.prevalence(study.test)}. No label depended on that."
        )


def _level(study: Study) -> Iterator[str]:
    finding = study.test.summary.headline
    if finding and not math.isclose(finding.level, 1 - study.test.summary.alpha):
        yield f"So the primary interval is at {100 * finding.level:.4g}%, and its p-value is adjusted to match."


def _size(study: Study) -> Iterator[str]:
    finding = study.test.summary.headline
    if finding and finding.detectable and finding.detectable < 1 and not finding.reason:
        yield (
            f"With its observed variance, the study had 80% power for a difference of {100 * finding.detectable:.1f} "
            "points."
        )
    if study.experiments > 1:
        yield opening.looks(study)


def _software(study: Study) -> Iterator[str]:
    found = versions(study)
    yield (
        f"The study ran in synthtrial {__version__} with PyTorch {found['torch']} [@pytorch], timm {found['timm']} "
        f"[@timm] and scikit-learn {found['scikit-learn']} [@sklearn], from the random seed {study.params.seed}."
    )
    yield f"The SHA-256 of the decoded pixels and labels is {study.audit.sha256}."
    if checksum := study.params.data.checksum:
        yield f"The source's checksum is {checksum}."


def versions(study: Study) -> dict[str, str]:
    optional = {
        "diffusers": any(each.summary.method == "pretrained" for each in study.generators),
        "deslib": study.params.select.dynamic,
        "segmentation-models-pytorch": study.crop.method == "segment",
    }
    libraries = {name: metadata.version(name) for name in (*_LIBRARIES, *filter(optional.get, optional))}
    return {"synthtrial": __version__, "Python": platform.python_version()} | libraries
