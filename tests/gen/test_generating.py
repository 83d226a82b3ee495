import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from synthtrial.core.errors import UserError
from synthtrial.core.files import read_json
from synthtrial.gen import generating
from synthtrial.gen.quota import quota
from tests.pipeline import run
from tests.tiny import GAN, HOSTILE, digests, make_study, write_export

AUTOENCODER = {"method": "autoencoder", "size": 48, "width": 8, "steps": 20, "batch": 16}


def study_with(folder, export, generators, **gen):
    return make_study(
        folder, {"data": {"source": str(export)}, "gen": {"generators": {"dcgan": "drop", **generators}, **gen}}
    )


def class_folders(export, folder, rows=slice(None)):
    for _, row in pd.read_csv(export / "labels.csv")[rows].iterrows():
        target = folder / ("large" if row["label"] == "large" else "small")
        target.mkdir(parents=True, exist_ok=True)
        shutil.copy(export / row["path"], target)
    return {"made": {"method": "folder", "source": str(folder)}}


@pytest.mark.parametrize(
    ("count", "wanted"),
    [
        (100, [40, 60, 75, 25]),
        ("same", [20, 30, 120, 40]),
        ("even", [100, 90, 0, 80]),
        ("below_mean", [100, 90, 0, 80]),
    ],
)
def test_quotas(count, wanted):
    assert quota(np.array([20, 30, 120, 40]), [0, 0, 1, 1], count).tolist() == wanted


def test_only_subclasses_below_the_mean_are_topped_up():
    assert quota(np.array([504, 762, 1600, 1818]), [0, 0, 1, 1], "below_mean").tolist() == [1096, 838, 0, 0]


def test_only_classes_that_are_topped_up_count_as_seed_images(export, tmp_path):
    study = run(make_study(tmp_path, {"data": {"source": str(export)}, "gen": {"count": "even"}}), last="generate")
    assert read_json(study / "data/generate/dcgan/summary.json")["seed_images"] == 12  # of 12 + 20 training images


def test_a_seed_set_larger_than_its_class_stops_before_training(export, tmp_path):
    with pytest.raises(UserError, match=r"gen\.seed_size is 14, but run 0 has only 12 images .* Set it to 12 or less"):
        run(make_study(tmp_path, {"data": {"source": str(export)}, "gen": {"seed_size": 14}}))
    assert not (tmp_path / "data/decompose").exists()


def test_interpolations_record_two_parents_of_their_class_from_the_seed_set(export, tmp_path):
    vae = {"vae": {"method": "vae", "size": 16, "width": 8, "steps": 2, "count": 20}}
    out = run(study_with(tmp_path, export, vae, seed_size=3), last="generate") / "data/generate/vae"
    made, seeds = pd.read_parquet(out / "candidates.parquet"), pd.read_parquet(out / "real.parquet").query("seen")
    assert seeds.groupby(["run", "label"]).size().tolist() == [3] * 4
    assert set(made["wanted"]) == {20}
    for parent in ("parent_a", "parent_b"):
        assert len(made.merge(seeds, left_on=["run", "label", parent], right_on=["run", "label", "image"])) == len(made)
    assert (made["parent_a"] != made["parent_b"]).all()
    assert made["weight"].between(0, 1).all()
    assert made["weight"].std() > 0.2


def test_an_autoencoder_learns_once_from_outside_images_and_is_reused(export, tmp_path):
    (tmp_path / "photos").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(256, size=(4, 30, 30, 3), dtype=np.uint8)):
        Image.fromarray(pixels).save(tmp_path / f"photos/{number}.png")
    outside = AUTOENCODER | {"source": str(tmp_path / "photos")}
    generators = {"varied": outside | {"perturbation": 3}, "plain": outside | {"perturbation": 0}}
    first = run(study_with(tmp_path / "first", export, generators, count="same", draws=3), last="generate")
    assert len(set(digests(first, "data/generate/*/weights/*").values())) == 1
    varied, plain = (np.load(first / f"data/generate/{name}/images.npy") for name in generators)
    assert not np.array_equal(varied, plain)
    made = pd.read_parquet(first / "data/generate/varied/candidates.parquet")
    assert set(made.groupby(["run", "parent_a"]).size()) == {3}  # three variants an image, of which a third is wanted

    saved = {
        "varied": AUTOENCODER
        | {"perturbation": 3, "source": str(first / "data/generate/varied/weights/0-all.safetensors")}
    }
    second = run(study_with(tmp_path / "second", export, saved, count="same", draws=3), last="generate")
    assert np.array_equal(np.load(second / "data/generate/varied/images.npy"), varied)


def test_images_made_elsewhere_go_on_trial_unless_they_copy_test_images(tmp_path):
    names = dict(zip(HOSTILE, ["large", "small"], strict=True))
    export, others = (write_export(tmp_path / f"export{seed}", names=names, seed=seed) for seed in (5, 6))
    study = run(study_with(tmp_path / "study", export, class_folders(others, tmp_path / "made")), last="verify")
    assert pd.read_parquet(study / "data/verify/made/acceptance.parquet")["examined"].min() >= 12
    with pytest.raises(UserError, match="holds copies of 2 test images"):
        run(study_with(study, export, class_folders(export, tmp_path / "made", slice(2)), count=99), last="verify")


def test_rules_for_choosing_share_one_fit_and_each_keeps_its_best_checkpoint(export, tmp_path, monkeypatch):
    fits, run_jobs = [], generating.run_jobs
    monkeypatch.setattr(generating, "run_jobs", lambda *given: fits.append(run_jobs(*given)) or fits[-1])
    rules = {"fid": "FID", "is": "minus IS", "verifier": "verifier gap"}
    generators = {rule: GAN | {"method": "cdcgan", "checks": 4, "choose_by": rule} for rule in rules}
    study = run(study_with(tmp_path, export, generators), last="generate")
    assert fits[0] == fits[1] == fits[2]
    for rule, series in rules.items():
        curves = pd.read_parquet(study / f"data/generate/{rule}/curves.parquet").query("run == 0")
        assert {"FID", "minus IS"} < set(curves["series"])
        scores = curves[curves["series"] == series].set_index("step")["value"]
        assert scores.index.tolist() == [1, 2, 3, 4]
        kept = study / f"data/generate/{rule}/weights/0-all.safetensors"
        assert kept.read_bytes() == (fits[0][0] / f"checkpoints/{scores.idxmin()}.safetensors").read_bytes()


def test_an_autoencoders_source_may_not_hold_whole_test_images_of_a_cropped_study(export, tmp_path):
    generators = {"dcgan": "drop", "varied": AUTOENCODER | {"source": str(export / "images")}}
    changes = {"data": {"source": str(export)}, "crop": {"method": "margin", "margin": 0.3}}
    study = make_study(tmp_path, changes, {"gen": {"generators": generators}})
    with pytest.raises(UserError, match="holds copies of 20 test images"):
        run(study, last="generate")
    assert not (study / "data/generate").exists()
