"""The memory of `pretrained` with networks of Stable Diffusion's shapes: `python -m benchmarks.diffusion_memory`.

It needs neither weights nor a GPU. The generator takes a step and draws an image on PyTorch's meta device, which works
out every tensor's size and computes nothing. CUDA's context and the allocator's gaps come on top.
"""

import contextlib
import tempfile
import weakref
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import torch
from diffusers import AutoencoderKL, DDIMScheduler, UNet2DConditionModel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.measuring import Sheet
from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.gen import lora
from synthtrial.gen.base import SeedSet
from synthtrial.gen.fitting import build
from synthtrial.gen.pretrained import PretrainedOptions

META = torch.device("meta")
MOST = 14
"""Gibibytes. A 16 GB card offers about 15."""
UNETS = {
    "Stable Diffusion 1.5": {"sample_size": 64, "cross_attention_dim": 768},
    "SDXL": {
        "sample_size": 128,
        "cross_attention_dim": 2048,
        "block_out_channels": [320, 640, 1280],
        "down_block_types": ["DownBlock2D", *["CrossAttnDownBlock2D"] * 2],
        "up_block_types": [*["CrossAttnUpBlock2D"] * 2, "UpBlock2D"],
        "transformer_layers_per_block": [1, 2, 10],
        "attention_head_dim": [5, 10, 20],
        "use_linear_projection": True,
        "addition_embed_type": "text_time",
        "addition_time_embed_dim": 256,
        "projection_class_embeddings_input_dim": 2816,
    },
}
VAE = {
    "block_out_channels": [128, 256, 512, 512],
    "down_block_types": ["DownEncoderBlock2D"] * 4,
    "up_block_types": ["UpDecoderBlock2D"] * 4,
    "layers_per_block": 2,
}


class Tally(TorchDispatchMode):
    """The bytes of all tensors on the meta device that were made in this mode and are still alive."""

    def __init__(self):
        super().__init__()
        self.alive, self.now, self.peak = weakref.WeakSet(), 0, 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        for tensor in tree_leaves(result):
            if getattr(tensor, "is_meta", False) and (storage := tensor.untyped_storage()) not in self.alive:
                self.alive.add(storage)
                self.add(storage.nbytes())
                weakref.finalize(storage, self.add, -storage.nbytes())
        return result

    def add(self, size):
        self.now += size
        self.peak = max(self.peak, self.now)

    def gibibytes(self, work):
        self.peak = self.now
        work()
        return self.peak / 2**30


def pipeline_of(shape):
    with META:
        parts = {"unet": UNet2DConditionModel(**shape), "vae": AutoencoderKL(**VAE)}
    text = [(77, shape["cross_attention_dim"]), *[(1280,)] * ("addition_embed_type" in shape)]
    return SimpleNamespace(
        components=parts,
        scheduler=DDIMScheduler(),
        vae_scale_factor=8,
        encode_prompt=lambda prompt, **others: [torch.zeros(len(prompt), *size) for size in text],
    )


def peaks(shape, bf16, seeds):
    """While it trains and while it draws, with the default batch at the model's own size; and the U-Net's weights."""
    with (
        mock.patch.multiple(hardware, device=lambda: META, has_bf16=lambda: bf16, autocast=contextlib.nullcontext),
        mock.patch.object(lora, "load_pipeline", lambda model: pipeline_of(shape)),
        Tally() as tally,
    ):
        generator = build(PretrainedOptions(method="pretrained", sampling_steps=2, guidance=1), seeds).train()
        (goal,) = next(generator.phases(seeds)).objectives
        moments = [torch.empty_like(weights) for weights in goal.parameters * 2]  # AdamW's
        training = tally.gibibytes(lambda: goal.loss(0).backward(inputs=goal.parameters))
        moments.clear()
        generator.zero_grad()
        with torch.no_grad():
            drawing = tally.gibibytes(lambda: next(generator.eval().sample(seeds, 0, generator.options.batch)))
    return training, drawing, generator.model.unet.num_parameters() - sum(map(torch.numel, generator.adapters))


def main():
    sheet = Sheet("pretrained")
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "seeds.npy"), np.zeros((4, 64, 64, 3), np.uint8))
        for name, shape in UNETS.items():
            for bf16 in (True, False):
                training, drawing, weights = peaks(shape, bf16, SeedSet(Rows.whole(file), np.arange(4) % 2))
                case = f"{name} ({weights / 1e6:,.0f} million weights) in {'bfloat16' if bf16 else 'float32'}, GiB"
                sheet.at_most(f"{case} to train", training, MOST)
                sheet.at_most(f"{case} to draw", drawing, MOST)
    raise SystemExit(not sheet.show())


if __name__ == "__main__":
    main()
