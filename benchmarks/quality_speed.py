"""A study's quality figures, against one `torch_fidelity.calculate_metrics` call for each comparison.

The rival gets its encoder loaded, keeps each reference in its own cache, and works out each floor only once.
synthtrial's side is its whole job, so it also searches for copies and fits the linear classifiers.
"""

import tempfile

import numpy as np
import pandas as pd
import torch
import torch_fidelity

from benchmarks.measuring import measure
from benchmarks.plain import Pictures
from benchmarks.training import fetch, stored
from synthtrial.compute import hardware
from synthtrial.data.finding.phantom import draw
from synthtrial.nets.inference import apply, load_encoder, logits_of
from synthtrial.nets.params import Encoder
from synthtrial.quality.assess import assess_all
from synthtrial.quality.samples import Labelled, draw_samples

KEYS = {
    "fid": torch_fidelity.KEY_METRIC_FID,
    "kid": torch_fidelity.KEY_METRIC_KID_MEAN,
    "is": torch_fidelity.KEY_METRIC_ISC_MEAN,
    "precision": torch_fidelity.KEY_METRIC_PRECISION,
    "recall": torch_fidelity.KEY_METRIC_RECALL,
}
ENCODERS = ["inception_v3.tv_in1k", "resnet18.a1_in1k"]


def plug_in(backbone, *, plain=False):
    """Register a loaded encoder with torch-fidelity. It runs in our precision or, if `plain`, in float32."""

    class Extractor(torch_fidelity.FeatureExtractorBase):
        def __init__(self, name, features_list, **options):
            super().__init__(name, features_list)

        @staticmethod
        def get_provided_features_list():
            return "pooled", "logits"

        @staticmethod
        def get_default_feature_layer_for_metric(metric):
            return "logits" if metric == "isc" else "pooled"

        @staticmethod
        def can_be_compiled():
            return False

        def forward(self, images):
            rows = images.permute(0, 2, 3, 1).contiguous().numpy()
            pooled = backbone(hardware.to_device(rows)).cpu().numpy() if plain else apply(backbone, rows)
            layers = {"pooled": pooled, "logits": logits_of(backbone, pooled)}
            return tuple(torch.from_numpy(layers[name]).double() for name in self.features_list)

    name = f"{backbone.name}-{backbone.size}-{plain}"
    torch_fidelity.register_feature_extractor(name, Extractor)
    return name


def compare(extractor, images, reference, cache):
    """One split and one subset, as ours: the default of 100 KID subsets would only repeat one value."""
    found = torch_fidelity.calculate_metrics(
        input1=Pictures(images, None, [torch.nn.Identity()]),
        input2=Pictures(reference, None, [torch.nn.Identity()]),
        feature_extractor=extractor,
        **dict.fromkeys(["fid", "kid", "isc", "prc", "save_cpu_ram"], True),
        **dict.fromkeys(["cuda", "verbose"], False),
        cache_root=cache,
        input2_cache_name="reference",
        isc_splits=1,
        kid_subsets=1,
        kid_subset_size=len(images),
    )
    return {name: found[key] for name, key in KEYS.items()}


def ours(encoder, generators):
    folders = [folder for runs in generators for folder in assess_all(encoder, runs)]
    return pd.concat([pd.read_parquet(folder / "quality.parquet") for folder in folders], ignore_index=True)


def theirs(extractor, generators):
    rows, floors = [], {}
    with tempfile.TemporaryDirectory() as cache:
        for run, (synthetic, seen, unseen) in (item for runs in generators for item in runs.items()):
            real = np.concatenate([unseen.images[:], seen.images[:]])
            for sample in draw_samples(synthetic, seen, unseen):
                key, first = f"{cache}/{run}-{sample.label}", slice(sample.count)
                against = real[sample.reference[first]], key
                if key not in floors:
                    floors[key] = compare(extractor, real[sample.floor[first]], *against)
                found = compare(extractor, synthetic.images[sample.synthetic[first]], *against)
                rows.append(found | {f"{name}_floor": value for name, value in floors[key].items()})
    return pd.DataFrame(rows)


def sets_of(generators, runs, count, side):
    """For each generator, each run's sets: two classes with `count` images a side, from folds of one real set."""
    real = stored("real", draw(5 * count // 2, side, 0).images)
    labels, folds = np.arange(len(real)) % 2, np.arange(len(real)) // 2 % 5

    def sets(generator, run):
        made = draw(count, side, 1 + generator * runs + run).images
        parts = (folds != run) & (folds != (run + 1) % 5), folds == (run + 1) % 5
        synthetic = Labelled(stored(f"made-{generator}-{run}", made), labels[: len(made)])
        return synthetic, *(Labelled(real.take(part), labels[part]) for part in parts)

    return [{f"run {run}": sets(generator, run) for run in range(runs)} for generator in range(generators)]


def quality(sheet, large):
    generators = sets_of(3, 5, 120, 128) if large else sets_of(1, 5, 60, 96)
    side = generators[0]["run 0"][0].images.shape[1]
    one_run = [{"run 0": generators[0]["run 0"]}]

    def rival(encoder, generators, plain):
        return theirs(plug_in(load_encoder(encoder, side), plain=plain), generators)

    for encoder in (Encoder(backbone=name) for name in ENCODERS):
        fetch(encoder.backbone)
        found, slower = measure(ours, encoder, generators), measure(rival, encoder, generators, True)
        alike = measure(rival, encoder, one_run, False).value
        gap = np.abs(found.value.loc[alike.index, alike.columns] - alike) / np.maximum(np.abs(alike), 1)
        for way, each in {"torch-fidelity, float32": slower, "synthtrial": found}.items():
            sheet.row(f"{encoder.backbone}, {way}", each, slower, f"mean FID {each.value['fid'].mean():.2f}")
        sheet.at_least(f"{encoder.backbone}, times as fast", slower.seconds / found.seconds, 10)
        sheet.at_most(f"{encoder.backbone}, largest difference at the same precision", gap.max(axis=None), 1e-3)
