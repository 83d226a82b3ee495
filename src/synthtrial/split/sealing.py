"""Writing a split so that test labels are in one file, which only the statistics read."""

import hashlib

from synthtrial.core.columns import GROUP, IMAGE, LABEL, ORDER, ROLE, RUN, TRAIT, unprefixed
from synthtrial.core.design import Design
from synthtrial.core.files import open_images
from synthtrial.core.terminal import notices
from synthtrial.outputs.fetch import HEIGHT, ORIGIN, WIDTH, FetchOutput
from synthtrial.outputs.split import FILE_HASH, PIXEL_HASH, SplitOutput, SplitSummary
from synthtrial.split.roles import Split


def sealed(result: Split) -> Design:
    """Without test images' labels, or their rank within a class, which would give the label away."""
    roles, classes = result.roles, sorted(result.roles[LABEL].unique())
    tested = roles[ROLE].isin(["test", "external"])
    visible = roles.assign(
        **{LABEL: roles[LABEL].map(classes.index).mask(tested, -1), ORDER: roles[ORDER].mask(tested, 0)}
    )
    return Design(visible.sort_values([RUN, IMAGE]), classes, []).undecomposed()


def write_split(result: Split, fetched: FetchOutput, out: SplitOutput) -> None:
    manifest, roles, design = fetched.manifest.load(), result.roles, sealed(result)
    if (roles.groupby([RUN, GROUP])[ROLE].agg(lambda own: len(set(own) - {"external"})) > 1).any():
        raise AssertionError("A group is on two sides of a split.")
    out.roles.save(design.roles)
    unlabelled = design.roles.loc[design.roles[LABEL] < 0, IMAGE]
    tested, pixels = manifest[manifest[IMAGE].isin(unlabelled)], open_images(fetched.images)
    out.test_labels.save(
        tested.assign(
            **{
                PIXEL_HASH: [_hash(pixels[image].tobytes()) for image in tested[IMAGE]],
                FILE_HASH: [_hash(repr(row).encode()) for row in tested[[ORIGIN, WIDTH, HEIGHT]].to_numpy().tolist()],
            },
        )
    )
    out.classes.save(design.classes)
    out.columns.save(unprefixed(TRAIT, manifest.columns))
    counts = roles.groupby([RUN, ROLE, LABEL]).agg(images=(IMAGE, "size"), groups=(GROUP, "nunique"))
    unused, records = (len(manifest) - roles.groupby(RUN).size()).tolist(), counts.reset_index().to_dict("records")
    summary = SplitSummary(result.scheme, len(manifest), unused, records, result.notes, result.leaked, result.copies)  # type: ignore[arg-type]
    out.summary.save(summary)
    for note in result.notes:
        notices.print(note)


def _hash(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)
