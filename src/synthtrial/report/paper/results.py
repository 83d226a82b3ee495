"""The results, in the same words and roundings as the page and the terminal."""

from collections.abc import Iterator

from synthtrial.core.columns import LABEL, PREDICTION, RUN
from synthtrial.outputs.methods import BEST, METHOD
from synthtrial.outputs.select import SCORE, SHARE
from synthtrial.outputs.stats import BRIER_OF_PREVALENCE, CALIBRATION_ERROR, Finding
from synthtrial.outputs.verify import ACCEPTED, EXAMINED
from synthtrial.report import opening
from synthtrial.report.paper.draft import Part, say
from synthtrial.report.sections import leaderboard, probabilities, readers, sharing
from synthtrial.report.study import Results, Study
from synthtrial.wording import gap, sentences, traits, words


def parts(study: Study) -> Iterator[Part]:
    test = study.test
    columns = traits.columns(study.traits)
    described = f"[#characteristics] gives {words.listed(columns)} by partition." if columns else ""
    yield Part("Results", "Images", [say("flow", _flow(study)), say("characteristics", described)])
    yield Part(
        "Results", "Synthetic images", [say("quality", _synthetic(study)), say("reading", readers.results(study))]
    )
    yield Part("Results", "Effect of synthetic images", [say("effect", _effects(study)), say("spread", _spread(test))])
    subgroups = "[#subgroups-brief] gives the scores by subgroup." * bool(len(test.tables["subgroups"]))
    yield Part(
        "Results",
        "Best system",
        [
            say("performance", _performance(study)),
            say("calibration", _calibration(study)),
            say("subgroups", subgroups),
            say("errors", _errors(study)),
        ],
    )
    yield Part("Results", "External test", [say("external", _external(study))])


def effect(study: Study, results: Results, finding: Finding) -> str:
    name = f"“{results.title(finding.method)}”"
    if finding.reason:
        return f"The comparison of {name} with its control could not be tested, because {finding.reason}."
    them = "synthetic images" + f" from {finding.generator}" * (len(study.generators) > 1)
    said = sentences.effect(finding, results.summary, lambda name: f"“{results.title(name)}”", them)
    if finding.detectable is not None:
        kind = "p" if finding.p == finding.p_raw else "adjusted p"
        said = f"{said[:-1]}; {kind} {'= ' * (finding.p >= 0.001)}{words.p_value(finding.p)})"
    plain = "Without classical augmentation, " * (finding.kind == "unaugmented")
    return f"{words.capital(plain + said)}."


def best_scores(results: Results) -> str:
    keys = ["balanced_accuracy", "auc", *results.rates]
    rows = [row for key in keys for row in results.scored(BEST.name, key)]
    return words.listed(f"{name} {value} ({span})" for name, value, span in rows)


def _flow(study: Study) -> Iterator[str]:
    account = study.account
    yield "[#flow] shows where the images went, and [#classes] their classes."
    tested, trained = (account.size_of(account.distinct(role)) for role in ("test", "train"))
    yield f"Over all runs, {trained} served for training, and {tested} for testing."
    if cues := study.audit.shortcuts:
        scores = words.listed(f"{words.percent(score)} from {cue}" for cue, score in cues.items())
        chance = words.percent(1 / len(study.audit.classes))
        yield f"The search for shortcuts reached a balanced accuracy of {scores}; chance is {chance}."


def _synthetic(study: Study) -> Iterator[str]:
    for each in study.generators:
        examined, accepted = each.acceptance[[EXAMINED, ACCEPTED]].sum() / study.runs
        of = f" of the {words.whole(examined)} examined" * bool(study.params.verify.threshold)
        made = words.count(accepted, "image")
        yield f"An average run accepted {made} from “{each.name}”{of} ([#gallery-{each.name}])."
        if len(each.nearest):
            yield f"[#quality-{each.name}] sets their quality beside that of real images."
    yield from sharing.results(study)


def _effects(study: Study) -> Iterator[str]:
    results, summary = study.test, study.test.summary
    judged = sorted((each for each in summary.comparisons if each.verdict), key=lambda each: each != summary.headline)
    if summary.headline and (images := summary.headline.images or {}).get("synthetic"):
        real, made = words.whole(images["real"]), words.count(images["synthetic"], "synthetic image")
        yield f"In an average run, the primary comparison's synthetic arm learned from {real} real and {made}."
    for finding in judged:
        yield effect(study, results, finding)
        if not finding.reason:
            yield _meaning(finding, 100 * summary.margin)
    if len(results.family):
        yield "[#verdicts] and [#forest] give each comparison." if len(judged) > 1 else "[#forest] shows this."
    else:
        yield "No comparison was named in advance, so none has a verdict."
    yield from (sentences.yardstick(each) for each in summary.comparisons if each.kind == "yardstick")


def _meaning(finding: Finding, margin: float) -> str:
    return {
        "helps": "The interval lay above zero.",
        "harms": "The interval lay below zero.",
        "no_difference": f"The interval lay within the margin of ±{margin:g} points.",
        "no_gain": f"The interval ruled out a gain of {margin:g} points, but not a loss.",
    }.get(str(finding.verdict), f"This was inconclusive: neither zero nor a gain of {margin:g} points was ruled out.")


def _spread(results: Results) -> Iterator[str]:
    if (finding := results.summary.headline) and not finding.reason and results.summary.runs > 1:
        scores = results.tables["runs"].pivot_table(SCORE, RUN, METHOD)
        deltas = (scores[finding.method] - scores[finding.control]).dropna()
        if len(deltas):
            ends = f"{words.points(deltas.min())} to {words.points(deltas.max())}"
            yield f"In single runs, the primary comparison's difference ranged from {ends} points ([#scores-chart])."


def _performance(study: Study) -> Iterator[str]:
    yield opening.chosen(study)
    yield f"On test images it had {best_scores(study.test)}."
    if words.percent(before := gap.on_validation(study.validation)) != words.MISSING:
        yield f"On the validation images that chose it, its balanced accuracy was {words.percent(before)}."
    if leaderboard.of(study):
        yield "[#leaderboard] sets the candidates side by side."
    curves = ", and [#roc] the ROC curves" * bool(len(study.test.tables["roc"]))
    yield f"[#scores] gives the scores of every method{curves}."


def _calibration(study: Study) -> Iterator[str]:
    rows = probabilities.in_force(study, study.test, "reliability")
    if len(best := rows[rows[METHOD] == BEST.name]):
        guessing, error = best[[BRIER_OF_PREVALENCE, CALIBRATION_ERROR]].iloc[0].map(words.decimal)
        yield (
            f"The best system's Brier score was {probabilities.brier(best)[0]}, against {guessing} for stating the "
            f"prevalence, and its calibration error was {error} ([#calibration])."
        )
        yield "[#decisions] shows the net benefit of acting on its answers." * bool(len(study.test.tables["decisions"]))


def _errors(study: Study) -> Iterator[str]:
    wrong = study.test.tables["confusion"].query(f"{METHOD} == '{BEST.name}' and {LABEL} != {PREDICTION}")
    label, called, share = wrong.nlargest(1, SHARE)[[LABEL, PREDICTION, SHARE]].iloc[0]
    yield "[#accuracy-by-class] and [#confusion-chart] give the results in each class."
    if share:
        yield f"The best system's likeliest error was to take “{label}” for “{called}”: {share:.1%} of such cases."
    if not study.heat.why_none:
        yield "[#heat-maps] shows where it looked."


def _external(study: Study) -> Iterator[str]:
    if results := study.external:
        if finding := results.summary.headline:
            yield effect(study, results, finding)
        yield f"The best system had {best_scores(results)} ([#external-scores])."
