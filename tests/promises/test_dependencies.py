"""Promise 3: a stage's params and deps are exactly what it reads, code included."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

from synthtrial.core import params
from synthtrial.study.presets import merge, nest
from tests.pipeline import ROOT, STAGES, stages_of
from tests.tiny import digests

# Runs a stage, and lists the files that it opens and the parameters that it asks for.
TRACER = """
import atexit, importlib, json, os, sys
import stages
import pyarrow.parquet, safetensors
from synthtrial.core import params
log = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
note = lambda kind, what: os.write(log, (json.dumps([kind, str(what)]) + "\\n").encode())
sys.addaudithook(lambda event, given: event == "open" and note("file", given[0]))
read, read_table = params.read, pyarrow.parquet.read_table
params.read = lambda key, kind: (note("key", key), read(key, kind))[1]
pyarrow.parquet.read_table = lambda source, **options: (note("file", source), read_table(source, **options))[1]
safe_open = safetensors.safe_open
safetensors.safe_open = lambda path, *more, **options: (note("file", path), safe_open(path, *more, **options))[1]
importlib.import_module(sys.argv[2]).main(*sys.argv[3:])
"""


def is_code(dep):
    return dep.startswith(("src/", "stages/"))


def within(path, dep):
    return path == dep or path.startswith(dep + "/")


def imported_by(file, found):
    """The files of ours that a file imports, at the top or in a function, directly or not."""
    for module, names in re.findall(r"from (synthtrial[\w.]*) import (\([^)]*\)|.*)", (ROOT / file).read_text()):
        base = "src/" + module.replace(".", "/")
        for path in [f"{base}.py", *(f"{base}/{name}.py" for name in re.findall(r"\w+", names))]:
            if (ROOT / path).is_file() and path not in found:
                found.add(path)
                imported_by(path, found)
    return found


def isolate(study, stage, folder):
    """A folder with nothing but what the stage declares."""
    for dep in [*stage.deps, *(str(file.relative_to(ROOT)) for file in ROOT.glob("s[rt]*/**/__init__.py"))]:
        source, target = (ROOT if is_code(dep) else study) / dep, folder / dep
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(source, target, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, target, follow_symlinks=False)
    whole = params.load(study / "params.yaml")
    parts = [nest(key, reduce(dict.get, key.split("."), whole)) for key in stage.params if key != "params.yaml"]
    (folder / "params.yaml").write_text(
        json.dumps(whole if "params.yaml" in stage.params else reduce(merge, parts, {}))
    )


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_needs_all_that_it_declares_and_no_more(full_study, tmp_path, name):
    stage = next(one for one in stages_of(full_study) if one.name.split("@")[0] == name)
    folder, log = tmp_path / "study", tmp_path / "log"
    isolate(full_study, stage, folder)
    environment = os.environ | {"SYNTHTRIAL_CACHE": str(full_study / ".dvc/tmp/synthtrial")}
    command = [sys.executable, "-c", TRACER, str(log), stage.module, *stage.arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    outputs = [f"{out}/**/*" if (folder / out).is_dir() else out for out in stage.outs]
    assert digests(folder, *outputs) == digests(full_study, *outputs)

    read = [json.loads(line) for line in log.read_text().splitlines()]
    assert {what for kind, what in read if kind == "key"} == set(stage.params) - {"params.yaml"}
    files = {os.path.relpath(folder / what, folder) for kind, what in read if kind == "file"}
    script = stage.module.replace(".", "/") + ".py"
    used = {file for file in files if not is_code(file)} | imported_by(script, {script})
    stand_ins = [dep for dep in stage.deps if dep.startswith("inputs/") or dep.endswith("/passed")]
    assert [dep for dep in stage.deps if dep not in stand_ins and not any(within(file, dep) for file in used)] == []


def affected(stages, changed):
    """The stages downstream of those that `changed` picks, not following the constant `passed` files."""
    dirty = []
    for stage in stages:
        outs = [out for earlier in dirty for out in earlier.outs]
        deps = [dep for dep in stage.deps if not dep.endswith("/passed")]
        if changed(stage) or any(within(dep, out) or within(out, dep) for dep in deps for out in outs):
            dirty.append(stage)
    return {stage.name for stage in dirty}


def test_the_seed_size_leaves_everything_without_synthetic_images_alone(full_study):
    found = affected(stages_of(full_study), lambda stage: "gen.seed_size" in stage.params)
    assert "generate@cdcgan" in found
    assert not found & {"fetch", "crop", "split", "decompose", "train_real", "train_pool"}


def test_editing_the_report_runs_only_the_report(full_study):
    edited = "src/synthtrial/report/page.py"
    assert affected(stages_of(full_study), lambda stage: any(within(edited, dep) for dep in stage.deps)) == {"report"}


def test_editing_the_words_or_the_statistics_files_trains_nothing(full_study):
    for edited in ("src/synthtrial/wording/words.py", "src/synthtrial/outputs/stats.py"):
        found = affected(
            stages_of(full_study), lambda stage, edited=edited: any(within(edited, dep) for dep in stage.deps)
        )
        assert found == {"verdict", "stat_test", "ship", "report"}


def test_only_the_statistics_are_given_the_test_labels(full_study):
    def readers(file):
        return [one.name for one in stages_of(full_study) if any(within(file, dep) for dep in one.deps)]

    assert readers("data/split/test_labels.parquet") == ["verdict", "stat_test"]
    assert readers("data/verdict/findings.json") == []


def test_package_files_hold_no_code_since_no_stage_declares_them():
    for file in Path(ROOT, "src").rglob("__init__.py"):
        assert all(isinstance(node, ast.Expr) for node in ast.parse(file.read_text()).body), file
