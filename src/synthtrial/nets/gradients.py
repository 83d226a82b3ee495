"""A step's gradients, within whatever memory the device has."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from synthtrial.compute import hardware
from synthtrial.core.errors import UserError
from synthtrial.core.terminal import notices

Loss = Callable[[int], Tensor]


@dataclass(frozen=True)
class MeanLoss:
    """A loss that is a mean over a step's examples, so that its batch can be split."""

    batch: Callable[[int], Sequence[Tensor]]
    """A step's tensors, each with a row an example."""
    of: Callable[..., Tensor]

    def __call__(self, step: int) -> Tensor:
        return self.of(*self.batch(step))


class Gradients:
    """Of one loss. When memory runs out it repeats the step with less, and goes on in that way.

    A split batch has the same gradients, unless layers take statistics over it. Those would then set an arm apart
    from its control, so their activations first wait in the host's memory, which is slower but changes no number.
    """

    def __init__(self, loss: Loss, parameters: Sequence[nn.Parameter], modules: nn.Module) -> None:
        self.loss, self.parameters, self.modules = loss, parameters, modules
        self.parts, self.rows, self.offloads = 1, 1, False

    def __call__(self, step: int) -> Tensor:
        """The loss, with its gradients in place."""
        random = hardware.random_state()
        while True:
            try:
                with torch.autograd.graph.save_on_cpu() if self.offloads else nullcontext():
                    return self._backward(step)
            except torch.OutOfMemoryError:
                pass  # the handler's traceback holds the memory
            notices.print(f"The GPU's memory ran out. Training goes on {self._economise()}.")
            hardware.set_random_state(random)
            for weights in self.parameters:
                weights.grad = None

    def _backward(self, step: int) -> Tensor:
        if not isinstance(self.loss, MeanLoss):
            return self._add(self.loss, step)
        with hardware.autocast():
            batch = self.loss.batch(step)
        self.rows = len(batch[0])
        parts = zip(*(rows.tensor_split(self.parts) for rows in batch), strict=True)
        return torch.stack([self._add(self.loss.of, *part, share=len(part[0]) / self.rows) for part in parts]).sum()

    def _add(self, loss: Callable[..., Tensor], *arguments: object, share: float = 1) -> Tensor:
        with hardware.autocast():
            value = share * loss(*arguments)
        value.backward(inputs=self.parameters)
        return value.detach()

    def _economise(self) -> str:
        pooled = any(isinstance(layer, nn.BatchNorm2d) and layer.training for layer in self.modules.modules())
        most = self.rows // (1 + pooled)  # statistics need two images
        if self.parts < most and (self.offloads or not pooled):
            self.parts = min(2 * self.parts, most)
            return f"with each batch in {self.parts} parts{', and batch statistics from each part' * pooled}"
        if self.offloads:
            raise UserError("The GPU's memory is too small. Lower the batch or the size.")
        self.offloads = True
        return "more slowly, with activations in the host's memory"
