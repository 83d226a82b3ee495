"""How well the classifiers do on one set of images."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.outputs.methods import BEST, VOTE
from synthtrial.report import opening
from synthtrial.report.blocks import Block, Chart, Group, Pictures, Table, Text
from synthtrial.report.charts import curves, grids, intervals
from synthtrial.report.study import Results, Study
from synthtrial.wording import words

_MAIN = ["balanced_accuracy", "accuracy", "auc"]
_FURTHER = ["ppv", "npv", "pr_auc", "precision", "recall", "f1", "kappa"]


def blocks(study: Study, results: Results) -> Iterator[Block]:
    summary, tables, main = results.summary, results.tables, results.main_methods
    positive, metric = summary.positive, summary.metric
    patients = words.count(summary.patients, "patient")
    cases = f"{patients}, one answer each"
    if summary.unit == "image":
        cases = f"{words.count(summary.cases, 'image')} of {patients}"
    yield Text(
        f"Scores on {cases}, with {opening.level(study)} intervals. No model is scored on a patient that it learned "
        "from. Balanced accuracy is the share of each class that is called correctly, averaged over the classes. "
        "Overlapping intervals here do not rule out a difference: the paired comparisons decide that."
    )
    methods = [*(arm.method.name for arm in study.arms if arm.method.kind == "arm"), VOTE.name, BEST.name]
    scores = tables["scores"].set_index("method").loc[methods].reset_index()
    titled = results.titled(scores)
    figure = intervals.scores(titled[titled["metric"] == metric], results.titled(tables["runs"]), metric)
    first = f"The pool and the best system are from the first {words.count(len(study.best), 'run')} only."
    title = f"{words.capital(words.metric(metric))} of each method"
    yield Chart("scores", title, first * (len(study.best) < study.runs), figure)
    caption = (
        "" if positive else "No class is the positive one, so each has its own sensitivity. stats.positive names one."
    )
    yield Table("scores", "Scores", caption, _wide(titled, ["method"], _MAIN + results.rates), tables["scores"])
    prevalence = f"a prevalence of {summary.prevalence:.1%}" if summary.prevalence else "this set's prevalence"
    caption = (
        f"The positive and negative predictive values (PPV, NPV) are at {prevalence}. A score that names no class is "
        f"the mean over the classes. Kappa is {'weighted by grade' if summary.grades else 'unweighted'}."
    )
    values = scores[scores["metric"].isin(_FURTHER)]
    yield Table("scores-further", "Further scores", caption, _wide(titled, ["method"], _FURTHER), values, folded=True)
    if len(tables["roc"]):
        caption = "The mean over runs. The nearer the top left corner, the better; the diagonal is chance."
        yield Chart("roc", "ROC curves", caption, curves.roc(tables["roc"], main))
    if len(tables["calibration"]):
        caption = "On the diagonal, a stated probability can be taken at its word. Larger dots hold more cases."
        figure = curves.calibration(tables["calibration"], main, positive if len(summary.classes) == 2 else None)
        yield Chart("calibration", "Calibration", caption, figure)
    caption = "Where the cases of each true class went, in per cent. The diagonal is correct."
    yield Chart("confusion", "Confusion matrices", caption, grids.confusion(tables["confusion"], main, summary.classes))
    yield from _per_class(results)
    yield from _subgroups(results)
    yield _mistakes(study, results)


def _wide(rows: pd.DataFrame, keys: list[str], metrics: list[str]) -> pd.DataFrame:
    """A row for each key, and a column of scores with intervals for each metric."""
    rows = pd.concat(rows[rows["metric"] == metric] for metric in metrics)
    labels = [None] * len(rows) if "label" in keys else rows["label"]
    cells = rows.assign(cell=words.scored(rows), column=[*map(words.metric, rows["metric"], labels)])
    wide = cells.pivot_table("cell", keys, "column", "first", sort=False).fillna(words.MISSING).reset_index()
    return wide.rename(columns={"label": "class"}).rename(columns=words.capital)


def _per_class(results: Results) -> Iterator[Table]:
    rows = results.tables["per_class"]
    recall = rows[(rows["metric"] == "recall") & rows["method"].isin(results.main_methods)]
    cases = recall.groupby("label")["cases"].transform("max")  # the best system may be from fewer runs
    wide = (
        recall.assign(cell=words.scored(recall), cases=cases)
        .pivot_table("cell", ["label", "cases"], "method", "first")
        .fillna(words.MISSING)
    )
    shown = wide[[*results.main_methods]].rename(columns=results.title).rename_axis(["Class", "Cases"]).reset_index()
    caption = "The share of each class's cases that is called correctly (its sensitivity, or recall)."
    yield Table("accuracy-by-class", "Accuracy in each class", caption, shown.astype(str), recall)
    shown = _wide(
        results.titled(rows), ["method", "label"], ["recall", "specificity", "precision", "f1", "auc", "pr_auc"]
    )
    yield Table("per-class", "Every score in each class", "", shown, rows, 2, folded=True)
    counts = results.tables["confusion"]
    wide = counts.pivot_table("count", ["method", "label"], "prediction", sort=False).map(words.decimal, digits=1)
    wide = wide.rename(index=results.title, level=0).rename_axis(["Method", "True class"])
    caption = "Cases by predicted class. A case that several runs tested is shared among their answers."
    yield Table(
        "confusion", "Confusion matrices in cases", caption, wide.reset_index(allow_duplicates=True), counts, 2, True
    )


def _subgroups(results: Results) -> Iterator[Table]:
    rows = results.tables["subgroups"]
    if rows.empty:
        return
    rows = rows.assign(subgroup=rows["column"] + ": " + rows["level"].astype(str))
    scores, gaps = rows[rows["control"].isna()], rows[rows["control"].notna()]
    main = results.titled(scores[scores["method"].isin(results.main_methods)])
    shown = _wide(main, ["subgroup", "method", "patients"], _MAIN + results.rates)
    caption = "Exploratory: among several subgroups, some differ by chance."
    yield Table("subgroups", "Scores by subgroup", caption, shown.astype(str), scores, 2)
    if len(gaps):
        shown = pd.DataFrame(
            {
                "Subgroup": gaps["subgroup"],
                "Method": gaps["method"].map(results.title),
                "Control": gaps["control"].map(results.title),
                "Difference, points": words.differences(gaps, ("value", "ci_low", "ci_high")),
            }
        )
        yield Table("subgroup-differences", "Differences by subgroup", caption, shown, gaps, 3)


def _mistakes(study: Study, results: Results) -> Block:
    groups = [
        Group(
            f"{row['label']},\ncalled {row['prediction']}",
            [study.crops[row["image"]]],
            f"{row['confidence']:.0%} sure"
            + f"; wrong in {row['runs_wrong']} of {row['runs_tested']} runs" * (row["runs_tested"] > 1)
            + f"\n{study.origins[row['image']]}",
        )
        for row in results.tables["mistakes"].to_dict("records")
    ]
    if not groups:
        return Text("The best system made no mistake on these images.")
    caption = "The best system's most confident errors. Some may be wrong labels, so they are worth a second reading."
    return Pictures("The worst mistakes", caption, groups, 1)
