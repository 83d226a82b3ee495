"""A pretrained diffusers pipeline, frozen, with low-rank adapters (LoRA, Hu et al. 2022) in its U-Net."""

from typing import Any

import torch
from torch import Tensor, nn

from synthtrial.compute import hardware
from synthtrial.core.errors import UserError
from synthtrial.nets.backbones import resize

ADAPTED = ["to_q", "to_k", "to_v", "to_out.0", "conv1", "conv2", "time_emb_proj"]
"""Attention and residual blocks alike, since a small pixel model has little attention."""
LARGE = 10**8
"""Weights of a U-Net whose activations are computed twice, so as not to be stored."""
PIXELS_A_PASS = 2**20
"""Four of Stable Diffusion's images, or one of SDXL's. With more, attention would not fit a 16 GB GPU."""


def load_pipeline(model: str) -> Any:
    try:
        import peft  # noqa: F401
        from diffusers import DiffusionPipeline  # seconds of importing, which no other generator should pay
        from diffusers.utils import logging
    except ImportError:
        raise UserError(
            "The method 'pretrained' needs more libraries. In a clone of synthtrial: pip install '.[diffusion]'"
        ) from None
    logging.disable_progress_bar()
    try:
        return DiffusionPipeline.from_pretrained(model, use_safetensors=True)
    except (OSError, ValueError) as error:
        raise UserError(
            f"'{model}' could not be loaded as a diffusers pipeline with safetensors weights: "
            f"{str(error).splitlines()[0]}\nGive a name on the Hugging Face hub, or a folder with a model_index.json."
        ) from None


class Adapted:
    """No torch module, so that only `adapters` are ever saved. A latent is an image itself in a pixel model."""

    def __init__(self, model: str, rank: int, size: int | None) -> None:
        self.pipeline = pipeline = load_pipeline(model)
        from diffusers import DDIMScheduler
        from peft import LoraConfig, inject_adapter_in_model

        self.unet: Any = pipeline.components.get("unet")
        self.vae: Any = pipeline.components.get("vae")
        self.reads_text = hasattr(pipeline, "encode_prompt")
        config = getattr(self.unet, "config", {})
        plain = set(pipeline.components) == {"unet", "scheduler"} and self.unet.class_embedding is None
        if not config or config["in_channels"] != config["out_channels"] or not (plain or self.reads_text):
            raise UserError(
                f"'{model}' is a {type(pipeline).__name__}. Give a U-Net that draws from text, such as Stable "
                "Diffusion or SDXL, or from noise alone, such as google/ddpm-cifar10-32."
            )
        self.shrink = getattr(pipeline, "vae_scale_factor", 1)
        self.size: int = size or config["sample_size"] * self.shrink
        if self.size % (step := self.shrink << len(config["block_out_channels"]) - 1):
            raise UserError(f"'{model}' needs a size that is a multiple of {step}, and {self.size} is not.")
        self.channels: int = (self.vae.config if self.vae else config)["in_channels"]
        self.scheduler: Any = DDIMScheduler.from_config(
            pipeline.scheduler.config, clip_sample=not self.vae, timestep_spacing="trailing"
        )
        if self.unet.num_parameters() > LARGE:
            self.unet.enable_gradient_checkpointing()
        for network in filter(None, (self.unet, self.vae)):
            nn.Module.to(network, hardware.device(), torch.bfloat16 if hardware.has_bf16() else torch.float32)
            network.requires_grad_(False)
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=ADAPTED), self.unet)
        self.adapters = nn.ParameterList(one for one in self.unet.parameters() if one.requires_grad).float()
        self._added = torch.zeros(())
        self.unet.time_embedding.register_forward_hook(lambda layer, inputs, time: time + self._added.to(time))

    @property
    def time_width(self) -> int:
        return self.unet.time_embedding.linear_2.out_features

    def latent_shape(self, count: int) -> tuple[int, ...]:
        return count, self.unet.config.in_channels, self.size // self.shrink, self.size // self.shrink

    @torch.no_grad()
    def read(self, prompts: list[str]) -> list[Tensor]:
        """The prompts' token embeddings and, for SDXL, their pooled ones. The text encoders stay on the CPU."""
        if not self.reads_text:
            return []
        found = self.pipeline.encode_prompt(
            prompt=prompts, device=torch.device("cpu"), num_images_per_prompt=1, do_classifier_free_guidance=False
        )
        return [part.float().to(hardware.device()) for part in found if part is not None]

    @torch.no_grad()
    def encode(self, images: Tensor) -> Tensor:
        images = 2 * _with_channels(resize(images, self.size), self.channels) - 1
        if not self.vae:
            return images
        latents = [self.vae.encode(one.to(self.vae.dtype)).latent_dist.sample() for one in images.split(1)]
        return torch.cat(latents).float() * self.vae.config.scaling_factor

    def decode(self, latents: Tensor, channels: int) -> Tensor:
        if self.vae:  # one at a time, since a decoder's maps are the largest of all
            parts = (latents / self.vae.config.scaling_factor).to(self.vae.dtype).split(1)
            latents = torch.cat([self.vae.decode(one).sample for one in parts])
        return _with_channels((latents.float() / 2 + 0.5).clamp(0, 1), channels)

    def predict(self, noisy: Tensor, times: Tensor, added: Tensor, text: list[Tensor]) -> Tensor:
        """The U-Net's answer, with `added` on top of its embedding of the time.

        It keeps no statistics over a batch, so a batch in parts gives the same answers and gradients.
        """
        parts = (one.split(max(1, PIXELS_A_PASS // self.size**2)) for one in (noisy, times, added, *text))
        return torch.cat([self._pass(*part) for part in zip(*parts, strict=True)])

    def _pass(self, noisy: Tensor, times: Tensor, added: Tensor, *given: Tensor) -> Tensor:
        self._added, further, text = added, {}, [part.to(self.unet.dtype) for part in given]
        if len(text) > 1:  # SDXL is also told the original's size, the crop's corner and the size wanted
            sizes = noisy.new_tensor([self.size, self.size, 0, 0, self.size, self.size]).expand(len(noisy), -1)
            further["added_cond_kwargs"] = {"text_embeds": text[1], "time_ids": sizes}
        return self.unet(noisy.to(self.unet.dtype), times, *text[:1], **further).sample.float()

    def target(self, clean: Tensor, noise: Tensor, times: Tensor) -> Tensor:
        """What this model was trained to predict."""
        kind = self.scheduler.config.prediction_type
        if kind == "v_prediction":
            return self.scheduler.get_velocity(clean, noise, times)
        return noise if kind == "epsilon" else clean


def _with_channels(images: Tensor, channels: int) -> Tensor:
    return images if images.shape[1] == channels else images.mean(1, keepdim=True).expand(-1, channels, -1, -1)
