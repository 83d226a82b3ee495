"""Writing a split so that test labels are in one file, which only `stat_test` reads."""

import hashlib

from synthtrial.core.files import open_images
from synthtrial.core.terminal import notices
from synthtrial.outputs.fetch import FetchOutput
from synthtrial.outputs.split import SplitOutput, SplitSummary
from synthtrial.split.roles import Split


def write_split(result: Split, fetched: FetchOutput, out: SplitOutput) -> None:
    manifest = fetched.manifest.load()
    roles = result.roles
    if (roles.groupby(["run", "group"])["role"].agg(lambda own: len(set(own) - {"external"})) > 1).any():
        raise AssertionError("A group is on two sides of a split.")
    classes = sorted(roles["label"].unique())
    sealed = roles["role"].isin(["test", "external"])
    index = roles["label"].map(classes.index).mask(sealed, -1)
    # The rank within a class would give a test image's label away.
    visible = roles.assign(label=index, order=roles["order"].mask(sealed, 0))
    out.roles.save(visible.sort_values(["run", "image"]))
    tested, pixels = manifest[manifest["image"].isin(roles.loc[sealed, "image"])], open_images(fetched.images)
    out.test_labels.save(
        tested.assign(
            pixel_hash=[_hash(pixels[image].tobytes()) for image in tested["image"]],
            file_hash=[_hash(repr(row).encode()) for row in tested[["origin", "width", "height"]].to_numpy().tolist()],
        )
    )
    out.classes.save(classes)
    out.columns.save([name.removeprefix("meta_") for name in manifest.columns if name.startswith("meta_")])
    counts = roles.groupby(["run", "role", "label"]).agg(images=("image", "size"), groups=("group", "nunique"))
    unused, records = (len(manifest) - roles.groupby("run").size()).tolist(), counts.reset_index().to_dict("records")
    out.summary.save(SplitSummary(result.scheme, len(manifest), unused, records, result.notes))  # type: ignore[arg-type]
    for note in result.notes:
        notices.print(note)


def _hash(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)
