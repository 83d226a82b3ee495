"""Whether the probabilities can be taken at their word, and whether acting on them pays."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.core.columns import CHANCE, GROUP, IMAGE, LABEL, PREDICTION, RUN, VALUE
from synthtrial.outputs.methods import METHOD
from synthtrial.outputs.stats import BRIER, BRIER_OF_PREVALENCE, CALIBRATION_ERROR, METRIC, SHIFTED, SHIFTED_CHANCE
from synthtrial.report.blocks import Block, Chart, Table
from synthtrial.report.charts import curves
from synthtrial.report.study import Results, Study
from synthtrial.wording import words


def prevalence(results: Results) -> str:
    given = results.summary.prevalence
    return f"a prevalence of {given:.1%}" if given else "the classes' shares among the scored images"


def in_force(study: Study, results: Results, name: str) -> pd.DataFrame:
    """A table's rows for the main methods, with the probabilities that hold at the prevalence."""
    rows = results.tables[name]
    return rows[(rows[SHIFTED] == study.balanced) & rows[METHOD].isin(results.main_methods)]


def brier(rows: pd.DataFrame) -> list[str]:
    return words.scored(rows.assign(**{METRIC: BRIER}, **{VALUE: rows[BRIER]}))


def blocks(study: Study, results: Results) -> Iterator[Block]:
    summary, main = results.summary, results.main_methods
    if (rows := in_force(study, results, "reliability")).empty:
        return
    moved = f" Probabilities are moved to {prevalence(results)}." * study.balanced
    caption = f"On the diagonal, a stated probability can be taken at its word. Larger dots hold more cases.{moved}"
    positive = summary.positive if len(summary.classes) == 2 else None
    figure = curves.calibration(in_force(study, results, "calibration"), main, positive)
    yield Chart("calibration", "Calibration", caption, figure)
    if len(decisions := in_force(study, results, "decisions")):
        caption = (
            "The net benefit of acting on a case whose probability reaches the threshold: true positives a case, less "
            f"false ones weighted by the threshold's odds. A model is of use where it lies above both rules.{moved}"
        )
        yield Chart("decisions", "Decision curves", caption, curves.decisions(decisions, main))
    every = results.tables["reliability"]
    every = every[every[METHOD].isin(main) & (study.balanced | ~every[SHIFTED].astype(bool))]
    shown = {
        "Method": every[METHOD].map(results.title),
        "Probabilities": every[SHIFTED].map({False: "as given", True: "at the prevalence"}),
        "Brier score": brier(every),
        "Calibration error": every[CALIBRATION_ERROR].map(words.decimal),
    }
    caption = (
        "Lower is better. Stating the prevalence for every case has a Brier score of "
        f"{words.decimal(rows[BRIER_OF_PREVALENCE].iloc[0])}. The calibration error is the mean gap between "
        "probability and frequency in ten bins; few cases make it too large."
    )
    yield Table("reliability", "Brier score and calibration error", caption, pd.DataFrame(shown), every, 2)


def predictions(study: Study) -> pd.DataFrame:
    """Each answer of the main methods, by file."""
    sets = {"test": study.test, "external": study.external}
    rows = pd.concat(results.tables["predictions"].assign(set=name) for name, results in sets.items() if results)
    rows = rows.assign(file=study.origins[rows[IMAGE]].to_numpy())
    columns = {name: name for name in ("set", METHOD, RUN, "file", GROUP, LABEL, PREDICTION)}
    columns |= {CHANCE + name: CHANCE + name for name in study.design.classes}
    columns |= {SHIFTED_CHANCE + name: f"at_prevalence_{name}" for name in study.design.classes if study.balanced}
    return rows[[*columns]].rename(columns=columns)
