"""How well the classifiers do on one set of images."""

from collections.abc import Iterator

import numpy as np

from synthtrial.core.columns import CONFIDENCE, IMAGE, LABEL, PREDICTION
from synthtrial.core.files import pictured
from synthtrial.outputs.methods import BEST, METHOD, VOTE
from synthtrial.outputs.stats import CASES, COUNT, METRIC, RUNS_TESTED, RUNS_WRONG
from synthtrial.report import opening
from synthtrial.report.blocks import Block, Chart, Group, Pictures, Table, Text
from synthtrial.report.charts import canvas, curves, grids, intervals
from synthtrial.report.sections import probabilities, subgroups
from synthtrial.report.study import Results, Study
from synthtrial.wording import words

_MAIN = ["balanced_accuracy", "accuracy", "auc"]
_FURTHER = ["ppv", "npv", "pr_auc", "precision", "recall", "f1", "kappa"]


def blocks(study: Study, results: Results) -> Iterator[Block]:
    summary, tables, main = results.summary, results.tables, results.main_methods
    positive, metric = summary.positive, summary.metric
    cases = study.account.sized(summary.cases, summary.patients)
    if summary.unit == "patient":
        cases = f"{words.count(summary.patients, summary.who)}, one answer each"
    yield Text(
        f"Scores on {cases}, with {opening.level(study)} intervals. Balanced accuracy is the share of each class that "
        "is called correctly, averaged over the classes. Overlapping intervals here do not rule out a difference: the "
        "paired comparisons decide that."
    )
    methods = [
        *(arm.method.name for arm in study.arms if arm.method.kind == "arm"),
        *[VOTE.name] * (len(study.pool) > 1),
        BEST.name,
    ]
    scores = tables["scores"].set_index(METHOD).loc[methods].reset_index()
    titled = results.titled(scores)
    figure = intervals.scores(titled[titled[METRIC] == metric], results.titled(tables["runs"]), metric, summary.chance)
    which = "The pool and the best system are" if len(study.pool) > 1 else "The best system is"
    first = f"{which} from the first {words.count(len(study.best), 'run')} only."
    title = f"{words.capital(words.metric(metric))} of each method"
    yield Chart("scores", title, first * (len(study.best) < study.runs), figure)
    caption = f"Means over runs, with {opening.level(study)} intervals."
    caption += " No class is the positive one, so each has its own sensitivity." * (
        not positive and bool(results.rates)
    )
    yield Table("scores", "Scores", caption, words.wide(titled, [METHOD], _MAIN + results.rates), tables["scores"])
    caption = (
        f"The positive and negative predictive values (PPV, NPV) are at {probabilities.prevalence(results)}. "
        f"A score that names no class is the mean over the classes. "
        f"Kappa is {'weighted by grade' if summary.grades else 'unweighted'}."
    )
    values = scores[scores[METRIC].isin(_FURTHER)]
    yield Table(
        "scores-further", "Further scores", caption, words.wide(titled, [METHOD], _FURTHER), values, folded=True
    )
    if len(tables["roc"]):
        caption = f"The mean over runs, with pointwise {opening.level(study)} bands. The diagonal is chance."
        caption += " Each class is set against the rest." * (len(summary.classes) > 2)
        aucs = tables["per_class"].query(f"{METRIC} == 'auc'")
        yield Chart("roc", "ROC curves", caption, curves.roc(tables["roc"], aucs.assign(cell=words.scored(aucs)), main))
    yield from probabilities.blocks(study, results)
    caption = "Where the cases of each true class went, in per cent. The diagonal is correct."
    yield Chart("confusion", "Confusion matrices", caption, grids.confusion(tables["confusion"], main, summary.classes))
    yield from _per_class(results)
    yield from subgroups.blocks(results)
    yield _mistakes(study, results)
    if results is study.test:
        yield _heat_maps(study)


def _per_class(results: Results) -> Iterator[Table]:
    rows = results.tables["per_class"]
    recall = rows[(rows[METRIC] == "recall") & rows[METHOD].isin(results.main_methods)]
    cases = recall.groupby(LABEL)[CASES].transform("max")  # the best system may be from fewer runs
    wide = (
        recall.assign(cell=words.scored(recall), **{CASES: cases})
        .pivot_table("cell", [LABEL, CASES], METHOD, "first")
        .fillna(words.MISSING)
    )
    shown = wide[[*results.main_methods]].rename(columns=results.title).rename_axis(["Class", "Cases"]).reset_index()
    caption = "The share of each class's cases that is called correctly (its sensitivity, or recall)."
    yield Table("accuracy-by-class", "Accuracy in each class", caption, shown.astype(str), recall)
    shown = words.wide(
        results.titled(rows), [METHOD, LABEL], ["recall", "specificity", "precision", "f1", "auc", "pr_auc"]
    )
    yield Table("per-class", "Every score in each class", "", shown, rows, 2, folded=True)
    counts = results.tables["confusion"]
    wide = counts.pivot_table(COUNT, [METHOD, LABEL], PREDICTION, sort=False).map(words.decimal, digits=1)
    wide = wide.rename(index=results.title, level=0).rename_axis(["Method", "True class"])
    caption = "Cases by predicted class. A case that several runs tested is shared among their answers."
    yield Table(
        "confusion", "Confusion matrices in cases", caption, wide.reset_index(allow_duplicates=True), counts, 2, True
    )


def _mistakes(study: Study, results: Results) -> Block:
    groups = [
        Group(
            f"{row[LABEL]},\ncalled {row[PREDICTION]}",
            [study.crops[row[IMAGE]]],
            f"{row[CONFIDENCE]:.0%} sure"
            + f"; wrong in {row[RUNS_WRONG]} of {row[RUNS_TESTED]} runs" * (row[RUNS_TESTED] > 1)
            + f"\n{study.origins[row[IMAGE]]}",
        )
        for row in results.tables["mistakes"].to_dict("records")
    ]
    if not groups:
        return Text("The best system made no mistake on these images.")
    caption = "The best system's most confident errors. Some may be wrong labels, so they are worth a second reading."
    return Pictures("The worst mistakes", caption, groups, 1)


def _heat_maps(study: Study) -> Block:
    if study.heat.why_none:
        return Text(study.heat.why_none)
    rows: dict[str, list[tuple[str, np.ndarray, np.ndarray]]] = {}
    for (image, label, called), heat in zip(study.heat.cases.to_numpy(), study.heat.maps, strict=True):
        text = canvas.wrap(label, 22, 1) + f"\n{canvas.wrap(f'called {called}', 22, 2)}" * (called != label)
        shown = pictured(study.crops[image], heat), pictured(heat[..., None], heat)[..., 0]
        rows.setdefault("Right" if called == label else "Wrong", []).append((text, *shown))
    kind = "Occlusion" if study.audit.volumes else "Grad-CAM"
    caption = (
        f"{kind} maps of the first run's best system, on test images drawn at random from its right and its wrong "
        "answers. Red marks what spoke most for the answer. A map suggests where a model looks, and does not prove it."
    ) + " A volume's three slices go through its hottest voxel." * study.audit.volumes
    return Chart("heat-maps", "Heat maps of right and wrong answers", caption, grids.heat_maps(rows))
