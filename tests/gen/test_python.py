"""Generators that are not ours: a user's file, and an installed package's function."""

import re
import sys

import numpy as np
import pytest

from synthtrial.core import params
from synthtrial.core.errors import UserError
from synthtrial.export.drawing import Drawer
from synthtrial.gen import registry
from synthtrial.gen.python import Python
from synthtrial.outputs.decompose import DecomposeOutput
from synthtrial.outputs.generate import GenerateOutput
from tests.gen.test_contract import draw, fit, half_lit
from tests.pipeline import ROOT, run
from tests.tiny import make_study

HEAD = "import numpy as np\ndef generate(images, labels, wanted, seed, folder):\n    made = images[: len(wanted)]\n    "


def documented(number):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs/generators.md").read_text(), re.DOTALL)[number]


def called(folder, code=None, **keys):
    if code:
        (folder / "own.py").write_text(code)
    options = params.validate({"method": "python", "source": str(folder / "own.py")} | keys, registry.AnyOptions)
    seeds, out = half_lit(folder, "python", 1), folder / f"out{len([*folder.iterdir()])}"
    return draw(fit(out, options, seeds), options, seeds, 3)


def test_the_documented_file_goes_on_trial_with_its_parents_and_soft_labels_and_an_edit_is_noticed(export, tmp_path):
    (source := tmp_path / "own.py").write_text(documented(0))
    entry = {"method": "python", "source": str(source), "side": 0.5, "backbone": "not ours"}
    source.write_text(source.read_text().replace("side=", "backbone=None, side=", 1))
    changes = {"data": {"source": str(export)}, "gen": {"generators": {"dcgan": "drop", "own": entry}}}
    linear = {"backbone": "random:test_resnet", "frozen": True, "penalty": 10}
    study = make_study(tmp_path / "study", changes, {"train": {"models": {"linear": linear}, "augment": "with"}})
    run(study, last="train", skip=["train_real"])
    made = GenerateOutput("own", study)
    table = made.candidates.load().merge(made.real.load(), left_on=["run", "parent_a"], right_on=["run", "image"])
    assert len(table) == 2 * 2 * 12 * 2
    assert table["seen"].all()
    assert (table["label_x"] == table["label_y"]).all()
    assert table.query("label_x == 0")["soft_0"].min() == 0.75

    design, options = DecomposeOutput(study).design(), params.validate(entry, registry.AnyOptions)
    source.write_text(source.read_text().replace("return {", "made = 255 - made\n    return {"))
    exported = next(Drawer.of_study(design, study / "data/crop/images.npy", options, made).rounds(2, 0)).table
    assert exported.filter(like="soft_").sum(axis=1).tolist() == pytest.approx([1] * 4)
    before = np.load(made.images)
    run(study, "generate", "generate")
    assert np.array_equal(np.load(made.images), 255 - before)


def test_the_documented_file_calls_a_program_in_another_environment(tmp_path):
    (tmp_path / "draw.py").write_text(
        "import sys, numpy as np\nasked = np.load(sys.argv[1])\n"
        "np.save(sys.argv[2], np.stack([asked['images'][asked['labels'] == one][0] for one in asked['wanted']]))"
    )
    images, table = called(tmp_path, documented(1), python=sys.executable, script=str(tmp_path / "draw.py"))
    assert ((images[:, 0, 0, 0] > 100) == (table["label"] == 0)).all()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (HEAD + "return 1 / 0", r'(?s)own traceback.*last\):\n  File "\S+own.py", line 4.*1 / 0.*ZeroDivisionError'),
        (HEAD + "raise SystemExit(0)", "SystemExit"),
        ("def generate(:", "SyntaxError"),
        ("import not_installed", "No module named 'not_installed'"),
        ("make = 1", "has no function generate"),
        ("def generate(images): pass", r"must take the arguments \(images, labels, wanted, seed, folder\)"),
        (HEAD + "pass", "returned no images"),
        (HEAD + "return made[1:]", r"shape \(5, 24, 24, 1\).*must have the shape \(6, 24, 24, 1\)"),
        (HEAD + "return made / 255", "type float64.*uint8"),
        (HEAD + "return [made[0], made[1, 1:]]", "do not make one NumPy array"),
        (HEAD + "return {'images': made, 'parent': wanted}", "did you mean 'parents'"),
        (HEAD + "return {'images': made, 'parents': wanted + 47}", "no positions among its 48 images"),
        (HEAD + "return {'images': made, 'soft_labels': np.ones((6, 2))}", "do not add up to 1"),
    ],
)
def test_its_faults_get_a_clear_message(tmp_path, code, said):
    with pytest.raises(UserError, match=said):
        called(tmp_path, code)


def test_it_can_train_with_torch_and_repeats_even_if_it_ignores_the_seed(tmp_path):
    code = HEAD + "import torch\n    one = torch.ones(2, 2, requires_grad=True)\n    (one @ one).sum().backward()\n"
    code += "    assert (one @ one).dtype == torch.float32\n    return np.random.permutation(images)[:6, ..., 0]"
    assert np.array_equal(called(tmp_path, code)[0], called(tmp_path)[0])


def test_a_file_that_it_imports_is_part_of_its_version_and_is_named(tmp_path):
    options = params.validate({"method": "python", "source": str(tmp_path / "own.py")}, registry.AnyOptions)
    versions = set()
    for level in (1, 2):
        (tmp_path / "helper.py").write_text(f"LEVEL = {level}")
        assert (called(tmp_path, "import helper\n" + HEAD + "return made * 0 + helper.LEVEL")[0] == level).all()
        versions.add(Python.version(options))
    assert len(versions) == 2
    assert "imports helper.py" in Python.notes(options)[-1]
    assert not (tmp_path / "__pycache__").exists()


def test_an_installed_package_registers_a_method(tmp_path, monkeypatch):
    (tmp_path / "their_package.py").write_text(HEAD.replace("folder", "folder, level") + "return made * 0 + level")
    (about := tmp_path / "their_package-1.2.dist-info").mkdir()
    (about / "METADATA").write_text("Name: their-package\nVersion: 1.2\n")
    (about / "entry_points.txt").write_text("[synthtrial.generators]\ntheirs = their_package:generate\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(registry.GENERATORS, "theirs", registry.installed()["theirs"])
    options = params.validate({"method": "theirs", "level": 9}, registry.AnyOptions)
    seeds = half_lit(tmp_path, "theirs", 3)
    assert (draw(fit(tmp_path, options, seeds), options, seeds, 2)[0] == 9).all()
    assert registry.GENERATORS["theirs"].version(options) == "their-package 1.2"
