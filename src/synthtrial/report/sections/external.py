"""The external test set, apart from the study's own."""

from collections.abc import Iterator
from dataclasses import replace

from synthtrial.report import opening
from synthtrial.report.blocks import Block, Chart, Table, Text
from synthtrial.report.sections import classifiers, comparisons
from synthtrial.report.study import Study


def blocks(study: Study) -> Iterator[Block]:
    if not (results := study.external):
        return
    answer = opening.answer(study, results)
    yield Text(f"These images come from another source, and are scored apart. {answer.headline}. {answer.detail}")
    for block in (
        comparisons.forest(results),
        *comparisons.verdicts(study, results),
        *classifiers.blocks(study, results),
    ):
        if block:
            yield replace(block, name=f"external-{block.name}") if isinstance(block, Table | Chart) else block
