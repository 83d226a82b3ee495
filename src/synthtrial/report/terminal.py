"""The verdict in the terminal."""

from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from synthtrial.core.terminal import console
from synthtrial.outputs.methods import CONTROL, METHOD
from synthtrial.outputs.select import SCORE
from synthtrial.outputs.ship import MODEL
from synthtrial.outputs.stats import CI_HIGH, CI_LOW, CONTROL_SCORE, DELTA, IMAGES, VERDICT
from synthtrial.report import opening
from synthtrial.report.cautions import RANKS, cautions
from synthtrial.report.sections import leaderboard
from synthtrial.report.study import Results, Study
from synthtrial.report.writing import MANUSCRIPT
from synthtrial.wording import words

_STYLES = {"helps": "bold green", "harms": "bold red", "no_difference": "bold blue", "no_gain": "bold blue"}
_UNDECIDED = "bold yellow"


def show(study: Study, page: Path) -> None:
    if study.audit.drawn:
        console.print("\nThe images are drawn by a program. This says nothing about patients.", style="bold")
    found = cautions(study)
    for caution in (one for one in found if one.leads):
        console.print(f"\n{caution.text}", style="bold red")
        console.print(caution.step)
    for results in filter(None, (study.test, study.external)):
        answer = opening.answer(study, results)
        where = "On the external set: " * (results is study.external)
        console.print(f"\n{where}{answer.headline}.", style=_STYLES.get(answer.verdict or "", _UNDECIDED))
        console.print(answer.detail)
        if len(results.family):
            console.print(_verdicts(results))
    for caution in (one for one in found if not one.leads):
        console.print(f"{RANKS[caution.rank]}: {caution.text} {caution.step}")
    if board := leaderboard.of(study):
        table = Table(*board.shown.columns, box=box.HORIZONTALS, pad_edge=False, caption=leaderboard.ADVICE)
        for row in board.shown.to_numpy():
            table.add_row(*row)
        console.print(table)
    model = opening.model(study)
    console.print(f"\nBest system: {model.name}. {model.how}")
    console.print("; ".join(f"{name} {value} ({span})" for name, value, span in model.scores) + ".")
    console.print(f"\nReport:     {page}\nManuscript: {page.with_name(MANUSCRIPT)}\nModel:      {MODEL}")


def _verdicts(results: Results) -> Table:
    metric = results.summary.metric
    table = Table(box=box.HORIZONTALS, show_lines=True, pad_edge=False, collapse_padding=True)
    for title in ("Method, and its control", words.capital(words.metric(metric)).replace(" ", "\n")):
        table.add_column(title, overflow="fold")
    for title in ("Verdict, and\ndifference in points", "Images a run"):
        table.add_column(title, no_wrap=True)
    for row in results.titled(results.family).to_dict("records"):
        difference = words.difference(row[DELTA], row[CI_LOW], row[CI_HIGH])
        table.add_row(
            f"{row[METHOD]}\n{row[CONTROL]}",
            f"{words.score(row[SCORE], metric)}\n{words.score(row[CONTROL_SCORE], metric)}",
            Text.assemble((words.verdict(row[VERDICT]), _STYLES.get(row[VERDICT], _UNDECIDED)), f"\n{difference}"),
            "\n".join(f"{words.whole(row[column])} {kind}" for kind, column in IMAGES.items()),
        )
    return table
