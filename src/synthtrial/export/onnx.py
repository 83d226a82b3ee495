"""A saved model as one ONNX graph, from cropped images to class probabilities."""

import functools
import json
import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from synthtrial.core.errors import UserError
from synthtrial.model.loaded import Model


class _Vote(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.systems = [system.members for system in model.systems]
        self.parts = nn.ModuleList(
            {id(part): part for members in self.systems for pair in members for part in pair if part}.values()
        )

    def forward(self, images: Tensor) -> Tensor:
        features = functools.cache(lambda backbone: backbone(images))
        answers = []
        for members in self.systems:
            opinions = [
                member(features(shared) if shared else images).softmax(1) @ torch.from_numpy(member.composition)
                for member, shared in members
            ]
            answers.append(torch.stack(opinions).mean(0))
        return torch.stack(answers).mean(0)


def export_onnx(model: Model, file: Path) -> None:
    """The input `images` is (count, channels, size, size) from 0 to 1. The metadata hold the preprocessing."""
    saved = model.manifest
    if selecting := [system.name for system in saved.systems if system.selector]:
        raise UserError(
            f"The model picks its members with a selector ({selecting[0]}), which has no ONNX form. "
            "Use `synthtrial predict`, or set select.selectors to [] and run the study again."
        )
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the optional libraries that it did not find
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            _Vote(model).to("cpu", memory_format=torch.contiguous_format).eval(),  # type: ignore[call-overload]
            (torch.rand(2, saved.channels, saved.size, saved.size),),
            input_names=["images"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "count"},),
            verbose=False,
        )
    assert program is not None
    program.model.metadata_props["synthtrial"] = json.dumps(saved.model_dump(exclude={"systems"}))
    file.parent.mkdir(parents=True, exist_ok=True)
    program.save(file)
