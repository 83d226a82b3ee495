"""Everything that the report reads. Test labels reach it only through the tables of `stat_test`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from synthtrial.core.arms import Arm, read_arms
from synthtrial.core.design import Design
from synthtrial.core.files import Images, open_images, read_json

Json = dict[str, Any]
_STATS = ("scores", "runs", "comparisons", "per_class", "subgroups", "confusion", "roc", "calibration", "mistakes")
_STATS_OF_POOL = ("agreement", "selectors")


@dataclass(frozen=True)
class Results:
    """The scores on one set of images, as `stats.tables` and `stats.study` describe them."""

    role: str
    verdict: Json
    tables: dict[str, pd.DataFrame]

    @property
    def family(self) -> pd.DataFrame:
        """The comparisons that have a verdict."""
        return self.tables["comparisons"].dropna(subset="verdict")

    @property
    def main_methods(self) -> list[str]:
        """The headline's control and method, and the best system."""
        headline = self.verdict["headline"]
        return [headline["control"], headline["method"], "best"] if headline else ["best"]


@dataclass(frozen=True)
class Generator:
    """One generator's files, as `gen.generating`, `verify.verifier` and `quality.assess` describe them."""

    name: str
    summary: Json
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

    @classmethod
    def load(cls, data: Path, name: str, design: Design) -> "Generator":
        made, judged = data / "generate" / name, data / "verify" / name
        acceptance = pd.read_parquet(judged / "acceptance.parquet")
        return cls(
            name=name,
            summary=read_json(made / "summary.json"),
            images=open_images(made / "images.npy"),
            strips=open_images(made / "strips.npy") if (made / "strips.npy").exists() else None,
            curves=pd.read_parquet(made / "curves.parquet"),
            verified=pd.read_parquet(judged / "verified.parquet"),
            acceptance=acceptance.assign(label=[design.parents[each] for each in acceptance["subclass"]]),
            quality=pd.read_parquet(judged / "quality.parquet"),
            nearest=pd.read_parquet(judged / "nearest.parquet"),
            pca=pd.read_parquet(judged / "pca.parquet"),
            measures=pd.DataFrame(read_json(judged / "summary.json")),
        )


@dataclass(frozen=True)
class Study:
    params: Json
    audit: Json
    origins: pd.Series
    """Each image's file name."""
    whole: Images
    crops: Images
    boxes: pd.DataFrame
    crop: Json
    split: Json
    design: Design
    generators: list[Generator]
    arms: list[Arm]
    curves: pd.DataFrame
    best: list[Json]
    picks: pd.DataFrame
    sources: pd.DataFrame
    validation: pd.DataFrame
    test: Results
    external: Results | None
    experiments: int

    @classmethod
    def load(cls, data: Path) -> "Study":
        params = read_json(data / "check_params/params.json")
        names = list(params["gen"]["generators"])
        design = Design.load(data / "split", data / "decompose/subclasses.parquet")
        trained = [data / "train" / name for name in ("real", *(f"synthetic/{name}" for name in names), "pool")]
        arms = {folder: read_arms(folder) for folder in trained}
        verdict = read_json(data / "stats/verdict.json")
        tables = {name: pd.read_parquet(data / f"stats/{name}.parquet") for name in _STATS + _STATS_OF_POOL}

        def results(role: str, summary: Json) -> Results:
            own = {name: table[table["role"] == role].drop(columns="role") for name, table in tables.items()}
            return Results(role, summary, own)

        return cls(
            params=params,
            audit=read_json(data / "fetch/audit.json"),
            origins=pd.read_parquet(data / "fetch/manifest.parquet", columns=["origin"])["origin"],
            whole=open_images(data / "fetch/images.npy"),
            crops=open_images(data / "crop/images.npy"),
            boxes=pd.read_parquet(data / "crop/boxes.parquet"),
            crop=read_json(data / "crop/summary.json"),
            split=read_json(data / "split/summary.json"),
            design=design,
            generators=[Generator.load(data, name, design) for name in names],
            arms=[arm for own in arms.values() for arm in own],
            curves=pd.concat([pd.read_parquet(folder / "curves.parquet") for folder, own in arms.items() if own]),
            best=read_json(data / "select/best.json"),
            picks=pd.read_parquet(data / "select/picks.parquet"),
            sources=pd.read_parquet(data / "select/sources.parquet"),
            validation=pd.read_parquet(data / "select/validation.parquet"),
            test=results("test", verdict),
            external=results("external", verdict["external"]) if verdict["external"] else None,
            experiments=read_json(data / "stats/looks.json")["experiments"],
        )

    @property
    def runs(self) -> int:
        return len(self.design.runs)

    @property
    def pool(self) -> list[str]:
        return list(self.sources["member"].unique())
