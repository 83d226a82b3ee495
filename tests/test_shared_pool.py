"""The selection paper's design: one pool with snapshots, and seed sets from validation."""

import json

import pandas as pd
import pytest

from tests.pipeline import run
from tests.tiny import make_study, write_export

DESIGN = {
    "split": {"shared": True, "reserve": 4, "validation": 0.3},
    "gen": {"seed_from": "validation", "seed_size": 4},
    "verify": {"threshold": 0},
    "train": {
        "augment": "with",
        "recipe": {"snapshots": 2, "checks": 1},
        "pool": {"third": {"backbone": "random:test_resnet"}},
    },
    "stats": {"family": ["selection"]},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    source = {"data": {"source": str(write_export(folder / "export", patients=45))}}
    return run(make_study(folder / "study", DESIGN, source)), source


def answers(study, method):
    table = pd.read_parquet(study / "data/select/predictions.parquet").query("method == @method")
    return table.pivot_table(table.columns[-1], "image", "run")


def test_runs_share_the_pool_and_differ_in_their_seed_sets(study):
    folder, _ = study
    vote = answers(folder, "pool_vote")
    assert vote[0].equals(vote[1])
    assert not list(folder.glob("data/train/**/1.safetensors"))
    seeds = pd.read_parquet(folder / "data/generate/dcgan/real.parquet").query("seen")
    assert set(seeds["role"]) == {"val"}
    assert seeds.groupby("run")["image"].agg(frozenset).nunique() == 2
    held_out = pd.read_parquet(folder / "data/select/held_out.parquet")
    assert held_out.merge(seeds, on=["run", "group"]).empty
    reserve = pd.read_parquet(folder / "data/split/roles.parquet").query("role == 'reserve'")
    assert len(reserve) == 16
    assert set(reserve["image"]) <= set(held_out["image"])
    assert "The runs share one pool" in (folder / "report/index.html").read_text()


def test_snapshots_and_left_out_members_need_no_training(study, capsys):
    folder, source = study
    final, without = (
        answers(folder, "pool_vote"),
        (answers(folder, "member:tuned") + answers(folder, "member:probe")) / 2,
    )

    def vote_with(**select):
        run(make_study(folder, DESIGN, source, {"select": select}), "select", "select")
        return answers(folder, "pool_vote").to_numpy()

    assert vote_with(snapshot=2) == pytest.approx(final.to_numpy())
    assert vote_with(snapshot=1) != pytest.approx(final.to_numpy())
    members = [answers(folder, f"member:{name}") for name in ("tuned", "probe", "third")]
    assert answers(folder, "pool_vote").to_numpy() == pytest.approx(sum(members).to_numpy() / 3)
    best = json.loads((folder / "data/select/best.json").read_text())
    assert all(member["weights"].endswith("0.1.safetensors") for member in best[1]["members"])
    capsys.readouterr()
    assert vote_with(leave_out=["third"]) == pytest.approx(without.to_numpy())
    assert answers(folder, "member:third").empty
    assert "images: already done" in capsys.readouterr().err
