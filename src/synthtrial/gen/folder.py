"""Images that were made elsewhere, put on trial like any generator's."""

from collections.abc import Iterator

from pydantic import Field

from synthtrial.gen.base import Generator, Options, Sample, SeedSet, chunks
from synthtrial.nets.loop import Phase


class FolderOptions(Options):
    source: str = Field(description="a folder or archive with one folder a class, showing what the study's crops show")


class Folder(Generator):
    options_type = FolderOptions
    description = "a set of images made elsewhere"
    shared = True
    hands_over = True

    def phases(self, seeds: SeedSet) -> Iterator[Phase]:
        return iter(())

    def sample(self, seeds: SeedSet, label: int, count: int) -> Iterator[Sample]:
        """Each image once at most, so a small folder gives fewer than `count`."""
        positions = seeds.shuffled(label)[:count]
        return (Sample(seeds.images(positions[part], self.side)) for part in chunks(len(positions)))
