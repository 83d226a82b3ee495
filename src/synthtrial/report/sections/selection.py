"""The pool, the selectors that pick among its members, and each run's best system."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.report import words
from synthtrial.report.blocks import Block, Chart, Table, Text
from synthtrial.report.charts import intervals
from synthtrial.report.study import Study


def blocks(study: Study) -> Iterator[Block]:
    metric, scores = study.test.verdict["metric"], study.test.tables["scores"]
    scores = scores[scores["metric"] == metric]
    scores = scores.assign(cell=words.scored(scores)).set_index("method")
    selectors = scores[scores.index.str.match("ras:|sas:.*:")]
    picking = (
        "A selector picks one member for each image. It learns whom to trust from real images (RAS) or from synthetic "
        "ones (SAS)."
    )
    yield Text(
        f"The pool holds {words.count(len(study.pool), 'classifier')} trained on real images. "
        f"{picking if len(selectors) else 'No selector was trained.'} Each run keeps the pool's vote unless another "
        "system clearly beats it on that run's validation images. That choice plays no part in any verdict."
    )
    yield _chosen(study)
    yield _members(study, scores)
    if len(selectors):
        yield _selectors(study, scores, selectors)
    picks = study.picks[study.picks["method"].str.fullmatch("ras|sas:[^:]*")] if len(study.picks) else study.picks
    if len(picks):
        caption = "By the selector that each run found best on validation images; the mean over runs."
        figure = intervals.stacked(100 * _shares(picks), "Share of test images, %")
        yield Chart("picks", "How often each member is picked", caption, figure)
        shown = _shares(study.picks).map(words.percent).rename_axis("Selector").reset_index(allow_duplicates=True)
        yield Table("picks", "The picks of every selector", "", shown, study.picks, folded=True)


def _chosen(study: Study) -> Table:
    scores = study.validation.set_index(["method", "run"])["score"]
    values = pd.DataFrame({"Best system": [run["system"] for run in study.best]}).rename_axis("Run")
    values = values.assign(**{"Its score": scores["best"], "The pool's vote": scores["pool_vote"]}).reset_index()
    shown = values.transform(dict(zip(values, (str, words.method, words.percent, words.percent), strict=True)))
    caption = "Balanced accuracy on the validation images that made the choice, which flatters the winner."
    return Table("best", "What each run chose", caption, shown, values, 2)


def _members(study: Study, scores: pd.DataFrame) -> Table:
    metric = words.capital(words.metric(study.test.verdict["metric"]))
    own = scores.loc[[*(f"member:{name}" for name in study.pool), "best_member", "pool_vote"]]
    shown, values = pd.DataFrame({f"{metric} on test": own["cell"]}), own.drop(columns="cell")
    caption = "The best single member is the one that each run found best on validation images."
    if len(study.sources):
        caption += " The other columns are about the images that selectors learn from."
        for source, rows in study.sources.groupby("source"):
            accuracy = rows.groupby("member")["accuracy"].mean().add_prefix("member:").reindex(own.index)
            shown[f"Right on {_images(str(source))}"] = accuracy.map(words.percent)
            values[f"accuracy_on_{source}"] = accuracy
    shown = shown.rename(index=words.method).rename_axis("Member").reset_index()
    return Table("members", "The members", caption, shown, values.reset_index())


def _selectors(study: Study, scores: pd.DataFrame, selectors: pd.DataFrame) -> Table:
    cells: dict[str, dict[str, str]] = {}
    for name, cell in selectors["cell"].items():
        source, *kind = str(name).rsplit(":", 2)
        cells.setdefault(source, {})[words.selector(*kind)] = cell
    for source, column in cells.items():
        column["the best on validation"] = scores["cell"][source]
    shown = pd.DataFrame(cells).rename(columns=lambda source: f"{source[:3].upper()}: trained on {_images(source)}")
    shown["Best single member"] = scores["cell"]["best_member"]
    caption = f"{words.capital(words.metric(study.test.verdict['metric']))} on the test images."
    values = scores[scores.index.str.match("ras|sas:|best_member")].drop(columns="cell").reset_index()
    return Table("selectors", "Selectors", caption, shown.rename_axis("Selector").reset_index(), values)


def _images(source: str) -> str:
    return f"{source.partition(':')[2] or 'real'} images"


def _shares(picks: pd.DataFrame) -> pd.DataFrame:
    totals = picks.pivot_table("share", "method", "member", "sum", fill_value=0, sort=False)
    return totals.div(totals.sum(axis=1), axis=0).rename(index=words.method)
