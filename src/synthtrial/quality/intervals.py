"""95% intervals for figures whose observations are crossed, such as readers by images or runs by patients."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from synthtrial.outputs.verify import Estimate


def proportion(value: float, variance: float, freedom: float, count: int) -> Estimate:
    """Wilson's interval at the sample size that would give this variance (Korn and Graubard 1998).

    At 0 and 1 the variance says nothing, and `count`, the number of independent cases, stands in.
    """
    size = value * (1 - value) / variance if variance > 1e-12 else count
    weight = stdtrit(freedom, 0.975) ** 2 / size
    half = np.sqrt(weight * value * (1 - value) + weight**2 / 4)
    low, high = np.clip((value + weight / 2 + np.array([-half, half])) / (1 + weight), 0, 1)
    return Estimate(float(value), float(low), float(high))


def crossed(statistic: Callable[[np.ndarray], float], table: np.ndarray, fewest_rows: int = 1) -> tuple[float, float]:
    """The variance of a statistic of a table whose rows and columns are both samples, and its degrees of freedom.

    This is the analysis of jackknife pseudovalues that reader studies use (Hillis 2007): the variance is
    (MS(rows) + max(MS(columns) - MS(residual), 0)) / cells. Where no row can be spared, only the columns vary.
    """
    rows, columns = table.shape

    def pseudovalues(part: np.ndarray) -> np.ndarray:
        without = np.array([statistic(np.delete(part, column, 1)) for column in range(columns)])
        return columns * statistic(part) - (columns - 1) * without

    whole = pseudovalues(table)
    if rows <= fewest_rows:
        return float(whole.var(ddof=1) / columns), columns - 1
    cells = np.array([rows * whole - (rows - 1) * pseudovalues(np.delete(table, row, 0)) for row in range(rows)])
    by_row, by_column = cells.mean(1), cells.mean(0)
    residual = np.square(cells - by_row[:, None] - by_column + cells.mean()).sum() / ((rows - 1) * (columns - 1))
    of_rows = by_row.var(ddof=1) / rows
    variance = of_rows + max(rows * by_column.var(ddof=1) - residual, 0) / cells.size
    # Rows that agree by luck must not give less variance than their cells' own noise.
    variance = max(variance, residual / cells.size)
    freedom = (rows - 1) * (variance / of_rows) ** 2 if of_rows > 1e-12 else np.inf
    return float(variance), float(min(freedom, columns - 1))
