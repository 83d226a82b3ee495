"""What each member costs, in operations and weights. Unlike seconds, these are the same whenever a study is run."""

from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.core.files import are_volumes, read_json, write_json
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.fitted import Fitted
from synthtrial.nets.fitting import unfreeze
from synthtrial.nets.orientation import symmetries
from synthtrial.nets.pace import Timer
from synthtrial.nets.params import Encoder
from synthtrial.nets.training import Training
from synthtrial.outputs.train import Cost


def costs_of(members: list[tuple[Training, Fitted]]) -> list[Cost]:
    jobs = [
        Job(job.name, count_work, (job.encoder, job.freeze, are_volumes(job.data.real.views[0]))) for job, _ in members
    ]
    costs = []
    for (job, fitted), folder in zip(members, run_jobs("Counting operations", jobs), strict=True):
        averages = job.recipe.average_views and job.data.augmented and not job.model.frozen
        views = len(symmetries(fitted.augmentation)) if averages and fitted.augmentation else 1
        trained, answered = Timer().passes(job)
        costs.append(Cost(dict(job.encoder), job.freeze, trained, answered, views, **read_json(folder / "work.json")))
    return costs


def count_work(out: Path, encoder: Encoder, freeze: float | None, volumes: bool = False) -> None:
    """A job: `work.json`."""
    body = Backbone.of(encoder, pretrained=False)
    network, device = Classifier(body, body.width, [0, 1]), next(body.parameters()).device
    network.requires_grad_(False) if freeze is None else unfreeze(network, freeze)
    shape = (1, 16, 16, 16) if volumes else (3, body.size, body.size)
    with FlopCounterMode(display=False) as counter:
        loss = network.eval()(torch.zeros(1, *shape, device=device)).sum()
        forward = counter.get_total_flops()
        if loss.requires_grad:
            loss.backward()
    weights = sum(part.numel() for part in body.parameters())
    write_json(out / "work.json", {"weights": weights, "forward": forward, "step": counter.get_total_flops()})
