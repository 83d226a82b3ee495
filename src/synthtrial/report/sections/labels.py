"""The images whose labels are most likely wrong."""

from collections.abc import Iterator

from synthtrial.core.columns import IMAGE, LABEL
from synthtrial.outputs.first_look import PROBABILITY, SUSPECTED
from synthtrial.report.blocks import Block, Group, Pictures, Table, Text
from synthtrial.report.study import Study
from synthtrial.wording import words

FILE = "doubtful_labels.txt"
_PICTURES, _ROWS = 12, 50
_HEADER = """\
# Images whose label a classifier of other patients contradicts, the worst first.
# Look at each, and keep only the lines whose label is truly wrong. Dropping images that are merely hard flatters the
# scores, since with folds they are test images too.
# Then copy this file out of report/, which is written anew each time, and name the copy in data.exclude.
"""


def blocks(study: Study) -> Iterator[Block]:
    if (doubts := study.doubts).empty:
        return
    yield Text(
        f"A classifier that learned from other patients contradicts the labels of {words.count(len(doubts), 'image')} "
        f"listed in {FILE}. Most may be merely hard, and dropping those flatters the scores. Look at each, and give "
        "data.exclude a copy of the file with only those whose label is truly wrong."
    )
    values = doubts.assign(file=study.origins[doubts[IMAGE]].to_numpy())
    groups = [
        Group(f"{row[LABEL]},\nlooks like {row[SUSPECTED]}", [study.crops[row[IMAGE]]], str(row["file"]))
        for row in values[:_PICTURES].to_dict("records")
    ]
    yield Pictures("The most doubtful labels", "", groups, 1)
    values = values[["file", LABEL, SUSPECTED, PROBABILITY]]
    shown = values[:_ROWS].assign(**{PROBABILITY: values[PROBABILITY].map(words.percent)})
    shown.columns = ["File", "Label", "Looks like", "Probability of the label"]
    caption = f"The first {_ROWS}. The CSV file has all." * (len(values) > _ROWS)
    yield Table("doubtful-labels", "Doubtful labels", caption, shown, values, 3, folded=True)


def listing(study: Study) -> str:
    """As `data.exclude` reads it, where a leading # would make a name a comment."""
    return _HEADER + "".join(f"{'./' * name.startswith('#')}{name}\n" for name in study.origins[study.doubts[IMAGE]])
