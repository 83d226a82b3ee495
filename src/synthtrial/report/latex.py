"""Tables for a paper. They need the booktabs package."""

import pandas as pd

_SIGNS = str.maketrans(
    {"−": "$-$", "–": "--", "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "“": "``", "”": "''"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, these would be read as part of the line break before it
)
"""What pandas leaves unescaped, and pdfLaTeX would refuse or misprint."""


def tabular(shown: pd.DataFrame, labels: int) -> str:
    """The first `labels` columns are set to the left, and the numbers to the right."""
    styled = shown.reset_index(drop=True).style.hide().format(escape="latex").format_index(escape="latex", axis=1)
    return styled.to_latex(column_format=("l" * labels).ljust(shown.shape[1], "r"), hrules=True).translate(_SIGNS)
