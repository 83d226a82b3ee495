"""The pool's members: how good each is, and how far they agree."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.core.columns import SOURCE, VALUE
from synthtrial.outputs.methods import Method
from synthtrial.outputs.select import ACCURACY, MEMBER
from synthtrial.outputs.stats import AGREEMENT, OTHER
from synthtrial.report.blocks import Block, Chart, Table
from synthtrial.report.charts import grids
from synthtrial.report.study import Study
from synthtrial.wording import words


def blocks(study: Study, scores: pd.DataFrame) -> Iterator[Block]:
    """`scores` has the primary metric by method, with its text in `cell`."""
    yield _members(study, scores)
    if len(agreement := study.test.tables["agreement"]):
        shares = agreement.pivot_table(AGREEMENT, MEMBER, OTHER, sort=False)
        caption = "Test cases on which two members give the same answer, in per cent. Only the rest can be gained on."
        yield Chart("agreement", "How far the members agree", caption, grids.matrix(shares))


def _members(study: Study, scores: pd.DataFrame) -> Table:
    own = scores.loc[[Method("member", model=name).name for name in study.pool]].set_axis(study.pool)
    accuracy = study.sources.pivot_table(ACCURACY, MEMBER, SOURCE, sort=False).loc[study.pool]
    ranks = accuracy.assign(test=own[VALUE]).round(9).rank(ascending=False, method="min")
    shifts = ranks.rsub(ranks["test"], axis=0).drop(columns="test")
    shown = pd.DataFrame({f"{words.capital(words.metric(study.test.summary.metric))} on test": own["cell"]})
    for source in accuracy:
        places = shifts[source].map(lambda shift: f" ({shift:+g})".replace("-", "−") if shift else "")
        images = words.source(method) if (method := study.test.methods.get(str(source))) else f"{source} images"
        shown[f"Right on {images}"] = accuracy[source].map(words.percent) + places
    values = own.drop(columns="cell").join(accuracy.add_prefix("accuracy_on_")).join(shifts.add_prefix("rank_shift_"))
    caption = "In brackets after the other sets: the places by which a member ranks higher there than on test."
    shown, values = (table.reset_index(names="Member") for table in (shown, values))
    return Table("members", "The members", caption, shown, values)
