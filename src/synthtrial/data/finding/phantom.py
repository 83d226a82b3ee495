"""The phantom: drawn fundus images. No pixel comes from a person, and results on it say nothing about glaucoma.

Each drawn patient has two eyes that share colouring and roughly share a cup-to-disc ratio. The ratio is larger in
the class `large_cup`, but the two distributions overlap, so no classifier can be perfect.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from synthtrial.core.files import Images

CUP_RATIO = {"large_cup": 0.62, "small_cup": 0.40}
LARGE_SHARE = 0.4


@dataclass(frozen=True)
class Drawing:
    images: Images
    masks: Images
    labels: list[str]
    patients: list[str]


def draw(patients: int, side: int, seed: int) -> Drawing:
    """Both eyes of each patient, with masks of the optic disc."""
    images = np.empty((2 * patients, side, side, 3), np.uint8)
    masks = np.empty((2 * patients, side, side, 1), np.uint8)
    labels = ["large_cup" if patient < LARGE_SHARE * patients else "small_cup" for patient in range(patients)]
    for patient, label in enumerate(labels):
        rng = np.random.default_rng([seed, patient])
        cup = rng.normal(CUP_RATIO[label], 0.08)
        retina = rng.normal([0.70, 0.31, 0.14], [0.07, 0.04, 0.03])
        for row, nasal in ((2 * patient, -1), (2 * patient + 1, 1)):
            ratio = float(np.clip(cup + rng.normal(0, 0.03), 0.15, 0.85))
            images[row], masks[row, ..., 0] = _eye(rng, side, nasal, ratio, retina)
    rows = range(2 * patients)
    return Drawing(images, masks, [labels[row // 2] for row in rows], [f"drawn-{seed}-{row // 2}" for row in rows])


def _eye(
    rng: np.random.Generator, side: int, nasal: int, ratio: float, retina: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One eye on the square from -1 to 1, and its disc."""
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    centre = rng.normal([0.32 * nasal, 0], [0.08, 0.12])
    radius = rng.uniform(0.21, 0.28)
    tall = rng.uniform(1.0, 1.12)

    def distance(point: np.ndarray) -> np.ndarray:
        return np.hypot(x - point[0], (y - point[1]) / tall)

    def paint(colour: np.ndarray, opacity: np.ndarray) -> None:
        picture[:] += opacity[..., None] * (colour - picture)

    mottle = gaussian_filter(rng.normal(size=(side, side)), side / 20, mode="wrap")
    picture = retina * (1 - 0.3 * (x**2 + y**2) + 0.05 * mottle / mottle.std())[..., None]
    paint(retina * 0.6, 0.7 * np.exp(-((distance(centre - [0.75 * nasal, 0]) / 0.18) ** 2)))
    disc = distance(centre) / radius
    paint(rng.normal([0.92, 0.56, 0.30], 0.03), expit((1 - disc) / 0.05))
    cup = distance(centre + rng.normal(0, 0.05 * radius, 2)) / radius
    paint(rng.normal([0.99, 0.85, 0.60], 0.02), rng.uniform(0.55, 0.95) * expit((ratio - cup) / 0.05))
    paint(retina * [0.68, 0.35, 0.5], 0.8 * _vessels(rng, side, centre, nasal))
    picture *= rng.uniform(0.85, 1.08) * expit((0.97 - np.hypot(x, y)) / 0.01)[..., None]
    picture += rng.normal(0, 0.008, picture.shape)
    return (picture.clip(0, 1) * 255).round(), disc <= 1


def _vessels(rng: np.random.Generator, side: int, centre: np.ndarray, nasal: int) -> np.ndarray:
    """The opacity of tapering vessels that leave the disc and arch around the macula."""
    fine = 4 * side
    canvas = Image.new("L", (fine, fine))
    pen = ImageDraw.Draw(canvas)
    for start in (-2.0, -1.5, -0.7, 0.7, 1.5, 2.0):
        turns = rng.normal(0.03 * np.sign(start) * (abs(start) > 1), 0.1, 28)
        heading = start + rng.normal(0, 0.2) + turns.cumsum()
        path = centre + 0.045 * np.column_stack([nasal * np.cos(heading), np.sin(heading)]).cumsum(axis=0)
        points = (np.vstack([centre, path]) + 1) / 2 * fine
        widths = np.linspace(rng.uniform(0.008, 0.014), 0.003, len(path)) * fine
        for a, b, width in zip(points, points[1:], widths, strict=False):
            pen.line([*a, *b], fill=255, width=max(1, round(width)))
    return np.asarray(canvas.resize((side, side), Image.Resampling.BILINEAR)) / 255
