"""`synthtrial compare`: the verdict for anyone's predictions."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from synthtrial.core.columns import CHANCE, GROUP, IMAGE, LABEL
from synthtrial.core.errors import UserError
from synthtrial.core.params import validate
from synthtrial.core.terminal import console, notices
from synthtrial.stats.params import StatsParams

if TYPE_CHECKING:
    import pandas as pd

    from synthtrial.stats.compare import Compared

_DEFAULT = StatsParams()


def _option(field: str, *names: str) -> Any:
    return typer.Option(*names, help=StatsParams.model_fields[field].description)


def compare(
    predictions: Annotated[
        Path,
        typer.Argument(help="CSV, xlsx or Parquet: method, run, image, group, label, prediction, perhaps p_<class>"),
    ],
    control: Annotated[str, typer.Option(help="The method that the others are compared with")],
    method: Annotated[list[str] | None, typer.Option(help="Compare only this method; may be repeated")] = None,
    metric: Annotated[str, _option("metric")] = _DEFAULT.metric,
    alpha: Annotated[float, _option("alpha")] = _DEFAULT.alpha,
    margin: Annotated[float, _option("margin")] = _DEFAULT.margin,
    unit: Annotated[str, _option("unit")] = _DEFAULT.unit,
    scores: Annotated[
        bool, typer.Option("--scores", help="Also give every score of each method, with intervals")
    ] = False,
    positive: Annotated[str | None, _option("positive")] = None,
    prevalence: Annotated[float | None, _option("prevalence")] = None,
    grade: Annotated[
        list[str] | None, typer.Option(help="For weighted kappa: repeat for each class, mildest first")
    ] = None,
    subgroup: Annotated[
        list[str] | None, typer.Option(help="A column whose values are scored apart; may be repeated")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON")] = False,
) -> None:
    """Say whether each method helps or harms, against a control, allowing for both patients and runs."""
    from synthtrial.stats.compare import compare_predictions
    from synthtrial.stats.comparisons import analysis_of
    from synthtrial.stats.study import briefs

    given = {
        "metric": metric,
        "alpha": alpha,
        "margin": margin,
        "unit": unit,
        "positive": positive,
        "prevalence": prevalence,
    }
    try:
        params = validate({**given, "grades": grade or None, "subgroups": subgroup or []}, StatsParams)
    except UserError as error:
        raise UserError("An option is not valid:\n" + str(error).partition("\n")[2]) from None
    result = compare_predictions(_read(predictions), control=control, methods=method, params=params)
    for note in result.notes:
        notices.print(f"Note: {note}")
    further = _further_tables(result, scores=bool(scores or positive or prevalence or grade))
    brief = briefs(result.findings, params.alpha, params.margin)
    if as_json:
        records = {name: json.loads(table.to_json(orient="records")) for name, table in further.items()}
        report = {
            "comparisons": brief,
            **vars(analysis_of(result.trial.in_units(), len(result.findings))),
            "details": [each.flat() for each in result.findings],
        }
        print(json.dumps(report | records, indent=2, allow_nan=False))
        return
    for finding in result.findings:
        console.print(f"{finding.method}: {finding.verdict} (p = {brief[finding.method]['p']})", style="bold")
        console.print(finding.sentence + "\n")
    if further and (chosen := params.positive_among(result.trial.classes)):
        console.print(f"The positive class is '{chosen}'.\n")
    for table in further.values():
        console.print(table.fillna("").to_string(index=False, float_format="{:.3f}".format) + "\n", soft_wrap=True)


def _further_tables(result: Compared, *, scores: bool) -> dict[str, pd.DataFrame]:
    from synthtrial.stats import tables

    trial, further = result.trial, {}
    if scores:
        further["scores"] = tables.scores(trial.in_units())
    if trial.params.subgroups:
        further["by_subgroup"] = tables.subgroups(trial, list(trial.answers), [*result.findings])
    return further


def _read(path: Path) -> pd.DataFrame:
    """The table, indexed by line number. Arrow reads a plain CSV of millions of rows; the general reader all others."""
    import pandas as pd
    import pyarrow as pa
    from pyarrow import csv

    from synthtrial.core.files import unquoted
    from synthtrial.data.finding.tables import NotAnImageTable, read_tables
    from synthtrial.stats.compare import COLUMNS

    try:
        if path.suffix.lower() == ".parquet":
            return pd.read_parquet(path)
        lines = csv.ParseOptions(ignore_empty_lines=False)
        with csv.open_csv(path, parse_options=lines) as start:
            names = start.schema.names
        if set(COLUMNS) <= set(names):
            text = pa.dictionary(pa.int32(), pa.string())
            types = {name: pa.float64() if name.startswith(CHANCE) else text for name in names}
            table = csv.read_csv(path, parse_options=lines, convert_options=csv.ConvertOptions(column_types=types))
            found = table.to_pandas().set_axis(pd.RangeIndex(2, len(table) + 2))
            cells = {name: column.map(unquoted) for name, column in found.select_dtypes("category").items()}
            return found.assign(**cells).rename(columns=unquoted)
    except (pa.ArrowInvalid, OSError, UnicodeError) as error:
        if path.suffix.lower() == ".parquet":
            raise UserError(f"Cannot read the table {path}: {error}") from None
    try:
        sheets = read_tables(path, {"path": IMAGE, "label": LABEL, "patient": GROUP})
    except NotAnImageTable:
        raise UserError(f"{path} has no header row with the columns {', '.join(COLUMNS)}.") from None
    if len(sheets) > 1:
        raise UserError(f"{path} has {len(sheets)} sheets of images. Put all predictions on one.")
    return pd.DataFrame(list(sheets[0].rows.values()), index=list(sheets[0].rows), columns=sheets[0].header)
