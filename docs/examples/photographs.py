"""Write patches of the non-medical photographs that scikit-image ships, for an autoencoder to learn from.

python docs/examples/photographs.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
rng = np.random.default_rng(0)
for name in ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket"):
    photograph = Image.fromarray(getattr(data, name)()).convert("RGB")
    for number in range(20 if name in ("brick", "camera", "grass", "gravel") else 100):  # fewer of the grey ones
        side = int(rng.integers(64, 256))
        left, top = (int(rng.integers(length - side)) for length in photograph.size)
        photograph.resize((96, 96), box=(left, top, left + side, top + side)).save(folder / f"{name}-{number}.png")
