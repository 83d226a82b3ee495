"""A whole study of five runs, stage by stage, against one plain script that does the same work.

Each stage is a process of its own and pays for its imports; the script pays for none, and writes no report. Its runs
are equal amounts of work, one after another, so the small size times one and counts it five times.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from scipy.stats import bootstrap
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, GroupShuffleSplit

from benchmarks import plain
from benchmarks.measuring import measure, python, total
from benchmarks.quality_speed import compare, plug_in
from benchmarks.training import discs, fetch, stored
from synthtrial.compute import hardware
from synthtrial.core import params
from synthtrial.core.files import read_json
from synthtrial.fidelity.distances import fid
from synthtrial.gen.base import SeedSet
from synthtrial.nets.backbones import Backbone
from synthtrial.select.selectors import fit_selector, label_examples
from synthtrial.study.params import Params
from synthtrial.study.writing import write_params
from tests.pipeline import stages_of

RUNS = 5
SMALL = 4
"""What the small size divides all steps by."""
RESNET, DENSENET = "resnet18.a1_in1k", "densenet121.tv_in1k"


def by_stage(folder):
    return {stage.name: python(folder, stage.module, *stage.arguments) for stage in stages_of(folder)}


def study(sheet, large):
    share, folder = 1 if large else SMALL, Path("study")
    images, labels = discs(150, 64, 0)
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        Path(f"eyes/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"eyes/{label}/patient{number // 2:03}_{number % 2}.png")
    tree = {
        "runs": RUNS,
        "data": {"source": str(Path("eyes").resolve()), "size": 64, "patient_pattern": r"patient\d+"},
        "crop": {"method": "none", "size": 64},
        "gen": {"count": 100, "generators": {"dcgan": {"method": "dcgan", "steps": 1500 // share}}},
        "verify": {"model": {"backbone": RESNET}, "recipe": {"steps": 80 // share, "checks": 1}},
        "train": {
            "models": {"resnet18": {"backbone": RESNET}},
            "pool": {"densenet121": {"backbone": DENSENET, "frozen": True}},
            "recipe": {"steps": 120 // share},
        },
    }
    folder.mkdir()
    write_params(settings := params.validate(tree, Params), folder / "params.yaml")
    for name in (RESNET, DENSENET):
        fetch(name)
    stages, runs = by_stage(folder), RUNS if large else 1
    rival = measure(script, settings, runs)
    rival = replace(rival, seconds=rival.seconds * RUNS / runs, cpu=rival.cpu * RUNS / runs)
    for name, found in stages.items():
        sheet.row(name, found)
    best, found = read_json(folder / "metrics/verdict.json")["best"]["balanced_accuracy"], total(stages.values())
    sheet.row("synthtrial", found, rival, f"balanced accuracy {best:.3f}")
    sheet.row(f"plain, from {runs} of {RUNS} runs", rival, rival, f"balanced accuracy {rival.value:.3f}")
    sheet.at_least("Times as fast", rival.seconds / found.seconds, 5)


def script(settings, runs):
    """Gives the balanced accuracy on test of each run's best arm, on average."""
    torch.manual_seed(0)
    files = sorted(Path("eyes").glob("*/*.png"))
    images, labels = np.stack([Image.open(file) for file in files]), np.array([int(f.parent.name) for f in files])
    patients = np.array([file.stem.split("_")[0] for file in files])
    encoder = timm.create_model(RESNET, pretrained=True, num_classes=0).to(hardware.device())
    extractor, scores = plug_in(Backbone(RESNET, 64).to(hardware.device()), plain=True), []
    for rest, test in list(GroupKFold(RUNS).split(images, labels, patients))[:runs]:
        inner = next(GroupShuffleSplit(test_size=0.2, random_state=0).split(rest, groups=patients[rest]))
        train, val = ((images[rest[part]], labels[rest[part]]) for part in inner)
        made = _synthetic(settings, train, val, encoder, extractor)
        mixed, recipe = tuple(map(np.concatenate, zip(train, made, strict=True))), settings.train.recipe
        pool = [
            plain.fit_classifier(RESNET, recipe, part, val, augmented=on) for part in (train, mixed) for on in (1, 0)
        ]
        pool.append(plain.fit_classifier(DENSENET, recipe, train, val, frozen=True))
        on_val, on_test = ([plain.predict(model, part) for model in pool] for part in (val[0], images[test]))
        queries = plain.outputs(encoder, np.concatenate([val[0], images[test]])).numpy()
        for pictures, truth in (train, made):
            opinions = np.stack([plain.predict(model, pictures) for model in pool])
            rows, members = label_examples(opinions, truth, "conf", 0)
            descriptors = plain.outputs(encoder, pictures).numpy()
            for name in settings.select.selectors:
                fit_selector(name, descriptors[rows], members, 0).predict(queries)
        right = [(answers.argmax(1) == labels[test]).astype(float) for answers in on_test]
        bootstrap([np.subtract(right[2:4], right[:2])], np.mean, axis=1, method="percentile")
        best = np.argmax([balanced_accuracy_score(val[1], answers.argmax(1)) for answers in on_val])
        scores.append(balanced_accuracy_score(labels[test], on_test[best].argmax(1)))
    return np.mean(scores)


def _synthetic(settings, train, val, encoder, extractor):
    """A GAN a class, the FID of its checkpoints, the verifier's choice among its images, and their quality."""
    options, count, accepted = settings.gen.generators["dcgan"], settings.gen.count, []
    verifier = plain.fit_classifier(RESNET, settings.verify.recipe, train, val)
    for label in (0, 1):
        own, held = (images[labels == label] for images, labels in (train, val))
        seeds = SeedSet(stored("seeds", own), np.zeros(len(own), int))
        generator = plain.fit_generator(options, seeds)

        @torch.no_grad()
        def sample(count, generator=generator, seeds=seeds):
            return hardware.to_images(torch.cat([part.images for part in generator.sample(seeds, 0, count)]))

        reference = plain.outputs(encoder, held).numpy()
        for _ in range(options.checks):
            fid(reference, plain.outputs(encoder, sample(96)).numpy())
        drawn = sample(settings.gen.draws * count)
        accepted.append(drawn[np.argsort(-plain.predict(verifier, drawn)[:, label])[:count]])
        real = np.concatenate([held, own])
        half = min(count, len(real) // 2)
        with tempfile.TemporaryDirectory() as cache:
            for other in (accepted[-1][:half], real[-half:]):
                compare(extractor, other, real[:half], cache)
    return np.concatenate(accepted), np.repeat([0, 1], count)
