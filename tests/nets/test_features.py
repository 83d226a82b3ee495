import numpy as np
import torch

from synthtrial.compute.rows import Rows
from synthtrial.core.cache import cache_dir
from synthtrial.nets import features
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.features import View, features_of
from synthtrial.nets.fitted import Fitted
from synthtrial.nets.inference import apply, load_encoder
from synthtrial.nets.params import Augmentation, Encoder
from synthtrial.nets.training import predict_all
from tests.tiny import NET


def test_an_image_is_encoded_once_and_its_features_do_not_depend_on_the_others(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("images.npy", np.random.default_rng(0).integers(256, size=(20, 32, 32, 3), dtype=np.uint8))
    images, order = Rows.whole(tmp_path / "images.npy"), np.random.default_rng(0).permutation(20)
    encoded, run_jobs = [], features.run_jobs

    def counting(title, jobs):
        encoded.extend(row for job in jobs if title == "Features" for row in job.arguments[2].index)
        return run_jobs(title, jobs)

    def found(positions, number=0):
        (rows,) = features_of([View(Encoder(backbone=NET, size=32), images.take(positions), Augmentation(), number)])
        return rows[:]

    whole = found(np.arange(20))
    assert not (found(np.arange(20), number=1) == whole).all(1).any()
    monkeypatch.setenv("SYNTHTRIAL_CACHE", "elsewhere")
    monkeypatch.setattr(features, "IMAGES_A_JOB", 8)
    monkeypatch.setattr(features, "run_jobs", counting)
    found(order[5:16])
    assert np.array_equal(found(order), whole[order])
    assert sorted(encoded) == [*range(20)]

    encoded.clear()
    encoders = [Encoder(backbone=NET, size=32, pooling=pooling) for pooling in ("last", "layers")]
    views = [View(encoders[0], images.take(order[:12])), View(encoders[1], images.take(order[6:]))]
    for view, rows in zip(views, features_of(views), strict=True):
        assert np.allclose(rows[:], apply(load_encoder(view.encoder, 32), view.images), atol=0.05)
    assert sorted(encoded) == [*range(20)]


def test_a_networks_answers_are_shared_out_in_parts_that_change_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("images.npy", np.random.default_rng(0).integers(256, size=(300, 16, 16, 3), dtype=np.uint8))
    images, encoder = Rows.whole(tmp_path / "images.npy"), Encoder(backbone=NET, size=32)
    network = Classifier(body := Backbone.of(encoder), body.width, [0, 1])
    torch.nn.init.normal_(network.head.weight)
    network.save(weights := tmp_path / "weights.safetensors", encoder)
    few, many = predict_all("Answers", [(Fitted(weights, None), part) for part in (images.take(slice(3)), images)])
    assert (len(few), len([*cache_dir().glob("jobs/*/probabilities.npy")])) == (3, 3)
    assert np.array_equal(many, Classifier.load(weights)[0].probabilities(images))
