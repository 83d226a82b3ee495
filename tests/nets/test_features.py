import numpy as np

from synthtrial.compute.rows import Rows
from synthtrial.nets import features
from synthtrial.nets.features import View, features_of
from synthtrial.nets.params import Augmentation, Encoder
from tests.tiny import NET


def test_features_are_the_same_in_parts_and_finished_parts_are_kept(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("images.npy", np.random.default_rng(0).integers(256, size=(20, 32, 32, 3), dtype=np.uint8))
    images, order = Rows.whole(tmp_path / "images.npy"), np.random.default_rng(0).permutation(20)

    def found(positions):
        (rows,) = features_of([View(Encoder(backbone=NET, size=32), images.take(positions), Augmentation())])
        return rows[:]

    whole = found(np.arange(20))
    monkeypatch.setattr(features, "IMAGES_A_JOB", 8)
    found(np.arange(16))
    capsys.readouterr()
    assert np.array_equal(found(order), whole[order])
    assert "1 of 3 jobs to run" in capsys.readouterr().err
