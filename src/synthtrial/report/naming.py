"""Readable names in the place of a study's labels."""

from dataclasses import replace

import pandas as pd

from synthtrial.core.columns import CHANCE, LABEL, PREDICTION
from synthtrial.outputs.first_look import SUSPECTED
from synthtrial.outputs.stats import SHIFTED_CHANCE
from synthtrial.report.params import ReportParams
from synthtrial.report.study import Results, Study


def with_class_names(study: Study, params: ReportParams) -> Study:
    names = params.names_of(study.design.classes)
    if not params.class_names:
        return study
    columns = {kind + label: kind + name for label, name in names.items() for kind in (CHANCE, SHIFTED_CHANCE)}

    def table(rows: pd.DataFrame) -> pd.DataFrame:
        renamed = {column: rows[column].map(names) for column in (LABEL, PREDICTION, SUSPECTED) if column in rows}
        return rows.assign(**renamed)

    def results(own: Results) -> Results:
        summary = replace(
            own.summary,
            positive=own.summary.positive and names[own.summary.positive],
            classes=[names[label] for label in own.summary.classes],
            untested_classes=[names[label] for label in own.summary.untested_classes],
        )
        tables = {name: table(rows) for name, rows in own.tables.items()}
        tables["predictions"] = tables["predictions"].rename(columns=columns)
        return replace(own, summary=summary, tables=tables)

    def keyed(counts: dict[str, int]) -> dict[str, int]:
        return {names[label]: number for label, number in counts.items()}

    audit = study.audit
    shifts = [replace(one, label=one.label and names[one.label]) for one in audit.shifts]
    return replace(
        study,
        audit=replace(audit, classes=keyed(audit.classes), groups_by_class=keyed(audit.groups_by_class), shifts=shifts),
        split=replace(study.split, counts=[row | {LABEL: names[row[LABEL]]} for row in study.split.counts]),
        design=replace(study.design, classes=[*names.values()]),
        test=results(study.test),
        external=study.external and results(study.external),
        doubts=table(study.doubts),
        heat=replace(study.heat, cases=table(study.heat.cases)),
    )
