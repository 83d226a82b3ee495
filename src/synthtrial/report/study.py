"""Everything that the report reads. Test labels reach it only through the tables of `stat_test`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from synthtrial.core.columns import LABEL, ROLE, SUBCLASS, TRAIT
from synthtrial.core.design import Design
from synthtrial.core.files import Images, open_images
from synthtrial.outputs.checks import ChecksOutput
from synthtrial.outputs.crop import CropOutput, CropSummary
from synthtrial.outputs.decompose import DecomposeOutput
from synthtrial.outputs.fetch import ORIGIN, Audit, FetchOutput
from synthtrial.outputs.files import HERE
from synthtrial.outputs.first_look import FirstLookOutput
from synthtrial.outputs.generate import GeneratorSummary
from synthtrial.outputs.methods import BEST, CONTROL, METHOD, Methods
from synthtrial.outputs.readers import ReadersFolder
from synthtrial.outputs.select import MEMBER, BestSystem, SelectOutput
from synthtrial.outputs.ship import HeatMapsOutput
from synthtrial.outputs.split import SplitOutput, SplitSummary
from synthtrial.outputs.stats import VERDICT, StatsOutput, Summary
from synthtrial.outputs.train import Arm, TrainOutput
from synthtrial.outputs.verify import Overall, VerifyOutput
from synthtrial.readers.collecting import Reading, collect
from synthtrial.report.params import Described
from synthtrial.wording import words
from synthtrial.wording.account import Account


@dataclass(frozen=True)
class Results:
    """The scores on one set of images."""

    summary: Summary
    tables: dict[str, pd.DataFrame]
    methods: Methods

    def title(self, name: str) -> str:
        return words.method(self.methods[name])

    def titled(self, table: pd.DataFrame) -> pd.DataFrame:
        """With methods and controls in plain words."""
        names = [column for column in (METHOD, CONTROL) if column in table]
        return table.assign(**{column: table[column].map(self.title, na_action="ignore") for column in names})

    def scored(self, method: str, metric: str) -> list[tuple[str, str, str]]:
        """The metric's name, value and interval in words; for some metrics, once a class."""
        return words.scores(self.tables["scores"], method, metric)

    @property
    def family(self) -> pd.DataFrame:
        """The comparisons that have a verdict."""
        return self.tables["comparisons"].dropna(subset=VERDICT)

    @property
    def main_methods(self) -> dict[str, str]:
        """The titles of the headline's control and method, and of the best system."""
        headline = self.summary.headline
        names = [headline.control, headline.method, BEST.name] if headline else [BEST.name]
        return {name: self.title(name) for name in names}

    @property
    def rates(self) -> list[str]:
        """Those that fit beside the main scores. Many classes with no positive one have a table of their own."""
        return (
            ["sensitivity", "specificity"]
            if self.summary.positive
            else ["sensitivity"] * (len(self.summary.classes) == 2)
        )


@dataclass(frozen=True)
class Generated:
    """One generator's outputs of `generate` and `verify`."""

    name: str
    summary: GeneratorSummary
    images: Images
    strips: Images | None
    curves: pd.DataFrame
    verified: pd.DataFrame
    acceptance: pd.DataFrame
    quality: pd.DataFrame
    nearest: pd.DataFrame
    pca: pd.DataFrame
    measures: pd.DataFrame
    """The quality summary, a row a run."""
    overall: Overall

    @classmethod
    def load(cls, output: VerifyOutput, design: Design) -> Generated:
        made, acceptance = output.generated, output.acceptance.load()
        return cls(
            name=made.generator,
            summary=made.summary.load(),
            images=open_images(made.images),
            strips=open_images(made.strips) if made.strips.exists() else None,
            curves=made.curves.load(),
            verified=output.verified.load(),
            acceptance=acceptance.assign(**{LABEL: [design.parents[each] for each in acceptance[SUBCLASS]]}),
            quality=output.quality.load(),
            nearest=output.nearest.load(),
            pca=output.pca.load(),
            measures=pd.DataFrame(output.summary.load()),
            overall=output.overall.load(),
        )


@dataclass(frozen=True)
class HeatMaps:
    cases: pd.DataFrame
    maps: Images
    why_none: str


@dataclass(frozen=True)
class Study:
    params: Described
    every_parameter: dict[str, Any]
    audit: Audit
    traits: pd.DataFrame
    """Each image's `meta_` columns."""
    origins: pd.Series
    """Each image's file name."""
    whole: Images
    crops: Images
    boxes: pd.DataFrame
    crop: CropSummary
    split: SplitSummary
    design: Design
    generators: list[Generated]
    arms: list[Arm]
    curves: pd.DataFrame
    best: list[BestSystem]
    picks: pd.DataFrame
    sources: pd.DataFrame
    validation: pd.DataFrame
    test: Results
    external: Results | None
    experiments: int
    heat: HeatMaps
    readings: list[Reading]
    doubts: pd.DataFrame

    @classmethod
    def load(cls, folder: Path = HERE) -> Study:
        fetched, cropped, selected, stats = (
            FetchOutput(folder),
            CropOutput(folder),
            SelectOutput(folder),
            StatsOutput(folder),
        )
        every_parameter, design = ChecksOutput(folder).params.load(), DecomposeOutput(folder).design()
        params, manifest, explained = Described(**every_parameter), fetched.manifest.load(), HeatMapsOutput(folder)
        real, pool, *synthetic = TrainOutput.all(params.gen.generators, folder)
        arms = {output: output.arms.load() for output in (real, *synthetic, pool)}
        summary, tables = stats.summary.load(), {name: file.load() for name, file in stats.tables.items()}

        def results(role: str, summary: Summary) -> Results:
            own = {name: table[table[ROLE] == role].drop(columns=ROLE) for name, table in tables.items()}
            return Results(summary, own, selected.methods.load())

        return cls(
            params=params,
            every_parameter=every_parameter,
            audit=fetched.audit.load(),
            traits=manifest.filter(regex=f"^{TRAIT}"),
            origins=manifest[ORIGIN],
            whole=open_images(fetched.images),
            crops=open_images(cropped.images),
            boxes=cropped.boxes.load(),
            crop=cropped.summary.load(),
            split=SplitOutput(folder).summary.load(),
            design=design,
            generators=[Generated.load(VerifyOutput(name, folder), design) for name in params.gen.generators],
            arms=[arm for own in arms.values() for arm in own],
            curves=pd.concat([output.curves.load() for output, own in arms.items() if own]),
            best=selected.best.load(),
            picks=selected.picks.load(),
            sources=selected.sources.load(),
            validation=selected.validation.load(),
            test=results("test", summary),
            external=results("external", summary.external) if summary.external else None,
            experiments=stats.looks.load(),
            heat=HeatMaps(explained.cases.load(), open_images(explained.maps), explained.why_none.load()),
            readings=collect(ReadersFolder(folder)),
            doubts=FirstLookOutput(folder).doubts.load(),
        )

    @property
    def account(self) -> Account:
        return Account(self.audit, self.split, self.design.roles)

    @property
    def balanced(self) -> bool:
        """Whether training made the classes equally common, so that probabilities must be moved to the prevalence."""
        return self.params.train.recipe.sampling == "balanced"

    @property
    def runs(self) -> int:
        return len(self.design.runs)

    @property
    def pool(self) -> list[str]:
        return list(self.sources[MEMBER].unique())
