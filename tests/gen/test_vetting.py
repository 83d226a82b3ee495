import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.gen import checkpoints, fitting
from synthtrial.gen.base import SeedSet
from synthtrial.gen.registry import GENERATORS
from synthtrial.gen.vetting import vet
from synthtrial.nets.params import Encoder
from tests.tiny import GAN, NET


def test_the_checkpoint_that_draws_its_own_class_wins(tmp_path):
    labels = np.arange(48) % 2
    noise = np.random.default_rng(0).integers(40, size=(48, 16, 16, 1))
    np.save(tmp_path / "real.npy", (noise + 180 * labels[:, None, None, None]).astype(np.uint8))
    rows, options = Rows.whole(tmp_path / "real.npy"), GENERATORS["dcgan"].options_type(method="dcgan", **GAN)
    own = [SeedSet(rows.take(np.arange(label, 32, 2)), np.zeros(16, int)) for label in (0, 1)]
    for step, label in ((1, 0), (2, 1), (3, 0)):  # only the second checkpoint sketches the bright class
        generator = fitting.build(options, own[label])
        next(generator.phases(own[label]))
        checkpoints.save(generator, tmp_path / f"checkpoints/{step}.safetensors")
    lessons, held_out = (SeedSet(rows.take(part), labels[part]) for part in (slice(32), slice(32, None)))
    vet(tmp_path, options, checkpoints.files_of(tmp_path), own[1], [1], Encoder(backbone=NET), lessons, held_out)
    curves = pd.read_parquet(tmp_path / "curves.parquet")
    assert (curves["value"] > 0.5).tolist() == [True, False, True]
    assert checkpoints.choose(options.model_copy(update={"choose_by": "verifier"}), tmp_path, curves)[0].stem == "2"
