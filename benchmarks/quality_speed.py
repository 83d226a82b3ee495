"""Our figures against one `torch_fidelity.calculate_metrics` call for each comparison: the same values, and the time.

python benchmarks/quality_speed.py [--encoder NAME] [--size 96] [--count 100] [--classes 2]
"""

import argparse
import time

import numpy as np
import torch
import torch_fidelity

from synthtrial.compute import hardware
from synthtrial.data.phantom import draw
from synthtrial.nets.inference import apply, load_encoder, logits_of
from synthtrial.nets.params import Encoder
from synthtrial.quality.assess import class_figures
from synthtrial.quality.encoded import encode
from synthtrial.quality.samples import Labelled, draw_samples

KEYS = {
    "fid": torch_fidelity.KEY_METRIC_FID,
    "kid": torch_fidelity.KEY_METRIC_KID_MEAN,
    "is": torch_fidelity.KEY_METRIC_ISC_MEAN,
    "precision": torch_fidelity.KEY_METRIC_PRECISION,
    "recall": torch_fidelity.KEY_METRIC_RECALL,
}


class Pictures(torch.utils.data.Dataset):
    def __init__(self, images):
        self.images = torch.tensor(images).permute(0, 3, 1, 2)

    def __len__(self):
        return len(self.images)

    def __getitem__(self, position):
        return self.images[position]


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
            stored = images.permute(0, 2, 3, 1).contiguous().numpy()
            pooled = backbone(hardware.to_device(stored)).cpu().numpy() if plain else apply(backbone, stored)
            layers = {"pooled": pooled, "logits": logits_of(backbone, pooled)}
            return tuple(torch.from_numpy(layers[name]).double() for name in self.features_list)

    name = f"{backbone.name}-{backbone.size}-{plain}"
    torch_fidelity.register_feature_extractor(name, Extractor)
    return name


def ours(backbone, synthetic, seen, unseen, count):
    samples = draw_samples(synthetic, seen, unseen, count)
    return [class_figures(backbone, encode(backbone, sample, synthetic, seen, unseen)) for sample in samples]


def theirs(extractor, synthetic, seen, unseen, count):
    """Splits and subsets are set to ours: its default of 100 KID subsets would only repeat one value."""
    real, rows = np.concatenate([unseen.images, seen.images]), []
    for sample in draw_samples(synthetic, seen, unseen, count):
        rows.append({})
        for suffix, images in (("", synthetic.images[sample.synthetic]), ("_floor", real[sample.floor])):
            found = torch_fidelity.calculate_metrics(
                input1=Pictures(images),
                input2=Pictures(real[sample.reference]),
                feature_extractor=extractor,
                **dict.fromkeys(["fid", "kid", "isc", "prc", "save_cpu_ram"], True),
                **dict.fromkeys(["cuda", "cache", "verbose"], False),
                isc_splits=1,
                kid_subsets=1,
                kid_subset_size=count,
            )
            rows[-1] |= {name + suffix: found[key] for name, key in KEYS.items()}
    return rows


def three_sets(count, classes, side):
    labels = np.arange(count * classes) % classes
    return [Labelled(draw(-(-len(labels) // 2), side, seed).images[: len(labels)], labels) for seed in range(3)]


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="inception_v3.tv_in1k")
    parser.add_argument("--size", type=int, default=96)
    parser.add_argument("--count", type=int, default=100, help="images a side in each comparison")
    parser.add_argument("--classes", type=int, default=2)
    options = parser.parse_args()
    hardware.configure(1)
    sets = three_sets(options.count, options.classes, options.size)
    backbone = load_encoder(Encoder(backbone=options.encoder), options.size)
    apply(backbone, sets[0].images[:32])  # the first batch compiles kernels, which neither side should pay for
    found, seconds = timed(ours, backbone, *sets, options.count)
    print(f"synthtrial: {seconds:.2f} s")
    for plain, title in ((False, "in our precision"), (True, "in float32")):
        expected, slower = timed(theirs, plug_in(backbone, plain=plain), *sets, options.count)
        gaps = {
            name: max(
                abs(a[key] - b[key])
                for a, b in zip(found, expected, strict=True)
                for key in b
                if name in key.split("_")
            )
            for name in KEYS
        }
        print(f"torch-fidelity {title}: {slower:.2f} s, {slower / seconds:.1f} times as long")
        print("  largest differences:", ", ".join(f"{name} {gap:.1g}" for name, gap in gaps.items()))
    print("  first class:", ", ".join(f"{name} {found[0][name]:.3g}" for name in KEYS))


if __name__ == "__main__":
    main()
