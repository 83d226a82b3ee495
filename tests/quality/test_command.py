import json

import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from synthtrial.cli.quality import quality
from synthtrial.compute import hardware
from synthtrial.core.errors import friendly
from synthtrial.data.finding.phantom import draw

DRAWN = draw(16, 64, 0).images


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """24 real images in two classes, and eight synthetic ones, of which the last two are mirrored copies."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hardware, "configure", lambda threads: None)
    files = {f"real/{['[red]a', 'b'][row // 12]}/p{row // 2}_{row}.png": DRAWN[row] for row in range(24)}
    for row, image in enumerate([*DRAWN[24:30], DRAWN[0, :, ::-1], DRAWN[23, :, ::-1]]):
        files |= {f"made/{['[red]a', 'B'][row % 2]}/{row}.png": image, f"flat/{row}.png": image}
    files |= {f"unseen/{name}/{row}.png": DRAWN[row] for name, row in (("[red]a", 30), ("b", 31))}
    for name, image in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(name)
    (tmp_path / "empty").mkdir()


def run(*arguments):
    app = typer.Typer()
    app.command()(friendly(quality))
    return CliRunner().invoke(app, ["--encoder", "random:test_resnet", "--size", "64", *arguments])


@pytest.mark.parametrize(("folder", "classes"), [("made", ["[red]a", "b"]), ("flat", ["all"])])
def test_json_names_the_copies_with_or_without_class_folders(folder, classes):
    report = json.loads(run("real", folder, "--json", "--patient-pattern", r"p\d+").stdout)
    assert (report["copy_rate"], report["copy_baseline"]) == (2 / 8, "left_out")
    assert sorted(pair["real"] for pair in report["copies"]) == ["[red]a/p0_0.png", "b/p11_23.png"]
    assert list(report["classes"]) == classes


def test_a_folder_is_all_copies_of_itself():
    assert json.loads(run("real", "real", "--json").stdout)["copy_rate"] == 1


def test_the_text_keeps_class_names_as_text():
    text = run("real", "made", "--unseen", "unseen").stdout
    assert "[red]a: 4 images a side" in text
    assert "Copies: 2 of 8 (25.0%)" in text
    assert "0.0% of unseen real images" in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["real", "missing"], "missing"),
        (["empty", "made"], "empty"),
        (["real", "made", "--encoder", "resnt18"], "did you mean 'resnet18'"),
        (["real", "made", "--patient-pattern", "p("], "not a regular expression"),
        (["real", "made", "--patient-pattern", "nobody"], "matches no path"),
    ],
)
def test_bad_input_gets_a_message(arguments, said):
    result = run(*arguments)
    assert isinstance(result.exception, SystemExit) and result.exit_code == 1
    assert said in result.stderr
