"""Fine-tuning leaves a network's first layers as they were, so several runs' networks begin alike. Those run once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

from synthtrial.compute import hardware
from synthtrial.nets.backbones import Backbone

FAMILIES = ("ResNet", "VisionTransformer", "EfficientNet", "ConvNeXt", "DenseNet")

Results = dict[nn.Module, Tensor]
_results: ContextVar[Results | None] = ContextVar("results", default=None)


@contextmanager
def reusing(results: Results) -> Iterator[None]:
    """Shared layers keep their outputs here, so it must be one dictionary for one batch of images."""
    token = _results.set(results)
    try:
        yield
    finally:
        _results.reset(token)


def share_first_layers(backbones: list[Backbone]) -> None:
    """Only in families whose blocks are known to feed nothing but the next one."""
    alike: dict[object, list[Backbone]] = {}
    for backbone in dict.fromkeys(one for one in backbones if type(one.body).__name__ in FAMILIES):
        first = next(backbone.parameters()).detach().cpu().numpy().tobytes()
        alike.setdefault((backbone.name, backbone.size, first), []).append(backbone)
    for leader, *others in alike.values():
        for chain in _common_chains(leader, others) if others else []:
            last = leader.body.get_submodule(chain[-1])
            for path in chain:
                block = leader.body.get_submodule(path)
                block.forward = _once(block, last)
                for other in others:
                    other.body.set_submodule(path, block)


def _once(block: nn.Module, last: nn.Module) -> Callable[[Tensor], Tensor]:
    """When a chain's output is known, its blocks pass their input on, and the last gives that output."""
    compute = block.forward

    def forward(inputs: Tensor) -> Tensor:
        if (results := _results.get()) is None or (last not in results and block is not last):
            return compute(inputs)
        if last not in results:
            results[last] = compute(inputs)
        return results[last].clone() if block is last else inputs  # the next layer may work in place

    return forward


def _common_chains(leader: Backbone, others: list[Backbone]) -> list[list[str]]:
    """The blocks that run before the first one that differs, in chains where each feeds the next."""
    own, states = leader.body.state_dict(), [other.body.state_dict() for other in others]
    differing = [key for key, value in own.items() if not all(torch.equal(value, state[key]) for state in states)]
    calls = _calls(leader)
    paths, chains, previous = [path for path, _, _ in calls], list[list[str]](), None
    if not all(key.startswith(tuple(f"{path}." for path in paths)) for key in differing):
        return []  # something outside the blocks, such as a position embedding, which may enter anywhere
    for path, given, output in calls:
        plain = len(given) == 1 and isinstance(given[0], Tensor) and isinstance(output, Tensor)
        if not plain or paths.count(path) > 1 or any(key.startswith(f"{path}.") for key in differing):
            break
        if given[0] is not previous:
            chains.append([])
        chains[-1].append(path)
        previous = output
    return chains


def _calls(backbone: Backbone) -> list[tuple[str, tuple[object, ...], object]]:
    """Each block's path, arguments and output, in the order in which they run."""
    blocks: dict[nn.Module, str] = {}
    for name, child in backbone.body.named_children():
        inner = child.named_children() if type(child) is nn.Sequential else []
        blocks |= {block: f"{name}.{key}" for key, block in inner} or {child: name}
    calls = []

    def record(block: nn.Module, given: tuple[object, ...], named: dict[str, object], output: object) -> None:
        calls.append((blocks[block], (*given, *named), output))

    hooks = [block.register_forward_hook(record, with_kwargs=True) for block in blocks]
    with torch.no_grad():
        backbone(torch.zeros(1, 3, backbone.size, backbone.size, device=hardware.device()))
    for hook in hooks:
        hook.remove()
    return calls
