from dataclasses import replace

import numpy as np
import pytest
import torch

from synthtrial.compute import hardware
from synthtrial.core.errors import UserError
from synthtrial.gen import fitting, lora
from synthtrial.gen.pretrained import PretrainedDiffusion, PretrainedOptions
from synthtrial.nets.weights import load_weights
from tests.gen import pipelines
from tests.gen.test_contract import draw, fit, half_lit


def options_of(**changes):
    return PretrainedOptions(**{"method": "pretrained", "steps": 2, "rank": 2, "sampling_steps": 3} | changes)


@pytest.mark.parametrize("family", [pipelines.stable_diffusion, pipelines.sdxl], ids=["sd", "sdxl"])
def test_a_folder_with_a_text_conditioned_model_draws_in_every_mode_from_one_fit(tmp_path, family):
    family().save_pretrained(model := tmp_path / "model")
    seeds = replace(half_lit(tmp_path, "pretrained", 1), names=("left", "right"))
    modes = {mode: options_of(model=str(model), mode=mode) for mode in ("noise", "redraw", "reclass")}
    assert len({options.for_fitting() for options in modes.values()}) == 1
    weights = fit(tmp_path, modes["noise"].for_fitting(), seeds)
    saved = load_weights(weights)[0]
    assert {key.split(".")[0] for key in saved} == {"adapters", "vectors", "text"}
    assert saved["adapters.1"].any()  # LoRA's second matrices start at zero
    assert not torch.equal(saved["text.0"][0], saved["text.0"][1])
    noise, redrawn, reclassed = (draw(weights, options, seeds, 2)[1] for options in modes.values())
    assert (noise["first"] == -1).all()
    assert (seeds.labels[redrawn["first"]] == redrawn["label"]).all()
    assert (seeds.labels[reclassed["first"]] != reclassed["label"]).all()
    assert reclassed["soft_0"].tolist() == pytest.approx([0.7**0.8] * 2 + [1 - 0.7**0.8] * 2)

    before = PretrainedDiffusion.version(modes["noise"])
    (model / "scheduler/scheduler_config.json").write_text("{}")
    assert PretrainedDiffusion.version(modes["noise"]) != before


def test_the_adapters_learn_each_class_and_strength_decides_how_much_of_a_parent_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(lora, "load_pipeline", lambda model: pipelines.pixels())
    seeds = half_lit(tmp_path, "pretrained", 1)
    weights = fit(tmp_path, options_of(steps=20, lr=0.01), seeds)
    assert not np.allclose(*load_weights(weights)[0]["vectors"][:2], atol=0.01)

    def change(strength):
        images, table = draw(weights, options_of(strength=strength, sampling_steps=10), seeds, 4)
        return np.abs(images.astype(int) - seeds.rows[table["first"].to_numpy()]).mean()

    assert change(0.1) < 0.7 * change(0.9)


def test_a_batch_in_parts_gives_the_same_gradients(tmp_path, monkeypatch):
    monkeypatch.setattr(lora, "load_pipeline", lambda model: pipelines.sdxl())
    monkeypatch.setattr(lora, "LARGE", 0)
    monkeypatch.setattr(hardware, "has_bf16", lambda: False)
    seeds, found, sizes = half_lit(tmp_path, "pretrained", 1), [], []
    for pixels in (2**20, 1):
        monkeypatch.setattr(lora, "PIXELS_A_PASS", pixels)
        torch.manual_seed(0)
        generator = fitting.build(options_of(batch=2), seeds).train()
        generator.model.unet.register_forward_pre_hook(lambda unet, inputs: sizes.append(len(inputs[0])))
        (goal,) = next(generator.phases(seeds)).objectives
        found.append(torch.autograd.grad(goal.loss(0), goal.parameters))
    assert sizes == [2, 1, 1]
    assert found[0][-1].any()
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-3)


def test_what_a_model_cannot_do_is_refused(tmp_path, monkeypatch):
    seeds = half_lit(tmp_path, "pretrained", 1)
    with pytest.raises(UserError, match="could not be loaded as a diffusers pipeline"):
        fitting.build(options_of(model=str(tmp_path)), seeds)
    monkeypatch.setattr(lora, "load_pipeline", lambda model: pipelines.pixels())
    with pytest.raises(UserError, match="reads no text"):
        fitting.build(options_of(prompt="an X-ray"), seeds)
    monkeypatch.setattr(lora, "load_pipeline", lambda model: pipelines.stable_diffusion())
    with pytest.raises(UserError, match="a multiple of 4"):
        fitting.build(options_of(size=18), seeds)
