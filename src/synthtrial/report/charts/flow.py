"""The flow diagram: where the images went."""

from matplotlib.figure import Figure

from synthtrial.report.charts import canvas

Box = tuple[str, str]
"""A heading and the lines under it."""
_WIDTH, _ROW, _HEIGHT = 5.4, 0.88, 0.6


def flow(trunk: list[tuple[Box, Box]], roles: list[Box], seeds: Box, generators: list[Box], seeded_by: int) -> Figure:
    """Each box of the trunk has what leaves after it. The seed set hangs from the role at `seeded_by`."""
    figure, (axes,) = canvas.panels(1, _WIDTH, 1)

    def box(left: float, top: float, width: float, content: Box, colour: str = canvas.REAL) -> None:
        across, down = [left, left + width, left + width, left], [top, top, top + _HEIGHT, top + _HEIGHT]
        axes.fill(across, down, facecolor=f"{colour}12", edgecolor=colour, linewidth=0.8, clip_on=False)
        axes.text(left + width / 2, top + 0.18, content[0], ha="center", weight="bold")
        axes.text(left + width / 2, top + 0.39, content[1], ha="center", va="center", size=8.5)

    def arrow(*corners: tuple[float, float]) -> None:
        axes.plot(*zip(*corners[:-1], strict=True), color=canvas.GREY, linewidth=0.8)
        look = {"arrowstyle": "-|>", "color": canvas.GREY, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", corners[-1], corners[-2], arrowprops=look)

    top, stem, step = 0.0, 1.1, 2 * _HEIGHT + 0.05
    for index, (kept, left_out) in enumerate(trunk):
        box(0, top, 2 * stem, kept)
        box(2.5, top + _HEIGHT, _WIDTH - 2.5, left_out, canvas.GREY)
        arrow((stem, top + 1.5 * _HEIGHT), (2.5, top + 1.5 * _HEIGHT))
        if index + 1 < len(trunk):
            arrow((stem, top + _HEIGHT), (stem, top + step))
        top += step
    width = (_WIDTH + 0.12) / len(roles) - 0.12
    centres = [index * (width + 0.12) + width / 2 for index in range(len(roles))]
    for centre, role in zip(centres, roles, strict=True):
        arrow((stem, top - step + _HEIGHT), (stem, top + 0.08), (centre, top + 0.08), (centre, top + 0.3))
        box(centre - width / 2, top + 0.3, width, role)
    top += 0.3 + _ROW
    arrow((centres[seeded_by], top - _ROW + _HEIGHT), (centres[seeded_by], top))
    right = centres[seeded_by] + width / 2
    box(right - width, top, width, seeds)
    for index, generator in enumerate(generators):
        middle = top + _HEIGHT / 2 + index * (_HEIGHT + 0.1)
        arrow(
            (right, top + _HEIGHT / 2),
            (right + 0.12, top + _HEIGHT / 2),
            (right + 0.12, middle),
            (right + 0.35, middle),
        )
        box(right + 0.35, middle - _HEIGHT / 2, _WIDTH - right - 0.35, generator, canvas.SYNTHETIC)
    bottom = top + len(generators) * (_HEIGHT + 0.1) - 0.1
    figure.set_size_inches(_WIDTH, bottom)
    axes.set(xlim=(0, _WIDTH), ylim=(bottom, 0))
    axes.set_axis_off()
    return figure
