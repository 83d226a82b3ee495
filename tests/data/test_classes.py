"""Where the classes come from, and what is never taken for one."""

import json
import shutil
from pathlib import Path

import pytest

from synthtrial.cli.check import check
from synthtrial.core.errors import UserError
from synthtrial.data.reading import image_files, without_masks
from synthtrial.data.survey import survey
from tests.data.layouts import assert_read, mask, table

CLASSES = ("cyst", "mass", "scar")
TRUTH = {f"part{n % 2 + 1}/s{n}.png": (CLASSES[n % 3], n) for n in range(12)}
ROWS = [[name.split("/")[1], label] for name, (label, _) in TRUTH.items()]


@pytest.mark.parametrize(
    "name",
    ["download_{k}/{n}", "{side}/{n}", "{n}_{side}", "{n}_{view}", "{split}_{n}", "patient{k}/{n}", "2020-01-0{k}/{n}"],
)
def test_what_is_no_class_is_adopted_neither_by_check_nor_by_init(files, fetched, name):
    words = [{"k": 1, "side": "left", "view": "CC", "split": "train"}]
    words += [{"k": 2, "side": "right", "view": "MLO", "split": "test"}]
    files(*(f"{name.format(n=n, **own)}.png" for n in range(6) for own in words))
    for read in (fetched, survey):
        with pytest.raises(UserError, match="--label-pattern"):
            read("src")


@pytest.mark.parametrize("classes", [("+", "++", "+++"), ("0", "1", "2"), ("Grade 1", "Grade 2"), ("ER+", "ER-")])
def test_signs_and_grades_are_classes(files, fetched, classes):
    truth = {f"{label}/{n}.png": (label, (label, n)) for label in classes for n in range(3)}
    assert_read(fetched(files(*truth)), truth)


@pytest.mark.parametrize(
    "tables",
    [
        {"metadata": [["foto", "kind"], *ROWS]},
        {"list.csv": ROWS},
        {"t.csv": [["image", *CLASSES], *([name, *(int(label == one) for one in CLASSES)] for name, label in ROWS)]},
        {"t.csv": [["image", "choice"], *([f"/upload/7/0badc0de-{name}", label] for name, label in ROWS)]},
        {"t.csv": [["image", "label"], *([name.replace(".png", ".dcm"), label] for name, label in ROWS)]},
        {f"part{k + 1}/t.csv": [["file", "label"], *ROWS[k::2]] for k in (0, 1)},
        {"a.csv": [["file", "visit_id"], *([name, 900 + n] for n, (name, _) in enumerate(ROWS))],
         "b.csv": [["visit_id", "dx"], *([900 + n, label] for n, (_, label) in enumerate(ROWS))]},
    ],
    ids=["no extension", "no header", "one-hot", "uploaded", "converted", "a table a folder", "two steps"],
)  # fmt: skip
def test_tables_of_every_shape_outrank_folders(files, fetched, tables):
    for name, rows in tables.items():
        table(name, rows)
    assert_read(fetched(files(*TRUTH)), TRUTH)


def test_json_records_outrank_class_like_folders(files, fetched):
    truth = {name.replace("part1", "north").replace("part2", "south"): said for name, said in TRUTH.items()}
    files(*truth)
    Path("src/metadata.jsonl").write_text("\n".join(json.dumps({"file_name": n, "label": c}) for n, c in ROWS))
    assert_read(fetched(), truth)


def test_a_table_in_each_split_means_the_files_beside_it(files, fetched):
    for split, labels in (("train", "ab"), ("test", "ba")):
        files(f"{split}/0.png", f"{split}/1.png")
        table(f"{split}/classes.csv", [["file", "label"], *([f"{n}.png", label] for n, label in enumerate(labels))])
    result = fetched()
    assert result.by("label") == {"train/0.png": "a", "train/1.png": "b", "test/0.png": "b", "test/1.png": "a"}
    assert result.audit["groups_by_split"] == {"train": 2, "test": 2}


def test_a_folder_that_is_there_twice_is_read_once(files, fetched):
    table("t.csv", [["file", "label"], *ROWS])
    shutil.copytree(files(*TRUTH) / "part1", "src/unpacked/part1")
    assert_read(result := fetched(), TRUTH)
    assert result.audit["unlisted"] == 0


@pytest.mark.parametrize("name", ["{p}/{i}", "study-{p}/{i}", "{p}_{i}"])
def test_a_table_of_patients(files, fetched, name):
    truth = {f"{name.format(p=p, i=i)}.png": (CLASSES[p % 3], p) for p in range(1, 7) for i in (1, 2)}
    table("t.csv", [["ID", "dx"], *([name.format(p=p, i="").rstrip("/_"), CLASSES[p % 3]] for p in range(1, 7))])
    assert_read(fetched(files(*truth)), truth)


def test_two_images_a_row_are_a_question(files, fetched):
    files(*(f"{n}{eye}.png" for n in range(4) for eye in "LR"))
    table("t.csv", [["os", "od", "dx"], *([f"{n}L.png", f"{n}R.png", n % 2] for n in range(4))])
    with pytest.raises(UserError, match=r"t.csv names several images, in os, od.*--path-column"):
        fetched()


@pytest.mark.parametrize("both", ["cyst|mass", "cyst; mass", "cyst, mass", "cyst mass", "['cyst', 'mass']"])
def test_several_findings_in_a_cell(files, fetched, both):
    table("t.csv", [["file", "labels"], ["0.png", "cyst"], ["1.png", "mass"], ["2.png", both]])
    files("0.png", "1.png", "2.png")
    with pytest.raises(UserError, match=r"\(--finding\): cyst, mass\."):
        fetched()
    assert list(fetched(finding="mass").manifest["label"]) == ["no mass", "mass", "mass"]


def test_uncertain_and_blank_cells_mean_what_the_user_says(files, fetched):
    cells = ["1.0", "0.0", "-1.0", "", "0.0"]
    table("t.csv", [["file", "Edema", "Mass"], *([f"{n}.png", cell, 1] for n, cell in enumerate(cells))])
    files(*(f"{n}.png" for n in range(5)))
    for values, message in (
        ({}, r"\(--finding\): Edema, Mass"),
        ({"finding": "Oedema"}, "Did you mean 'Edema'"),
        ({"finding": "Edema"}, "1 uncertain cell.*--uncertain.*1 blank cell.*--blank"),
    ):
        with pytest.raises(UserError, match=message):
            fetched(**values)
    result = fetched(finding="Edema", uncertain="positive", blank="exclude")
    assert result.by("label") == {"0.png": "Edema", "1.png": "no Edema", "2.png": "Edema", "4.png": "no Edema"}
    assert result.audit["unlisted"] == 1


@pytest.mark.parametrize("name", ["{label}/{n}_mask", "{label}/{n}_outline", "{label}/drawn/{n}", "GT/{label}/m{n}"])
def test_masks_are_known_by_their_pairs(files, fetched, name):
    truth = {f"scans_and_gt/{CLASSES[n % 2]}/{n}.png": (CLASSES[n % 2], n) for n in range(6)}
    root = files(*truth)
    for label, n in truth.values():
        mask(f"scans_and_gt/{name.format(label=label, n=n)}.png")
    assert_read(result := fetched(), truth)
    assert result.audit["masks"] == 6
    assert image_files(root) == without_masks(sorted(root.rglob("*.png"))) == sorted(root / one for one in truth)


def test_check_shows_example_rows(files, capsys):
    files(*(f"{CLASSES[p % 2]}/pat{p}_{i}.png" for p in range(6) for i in (0, 1)))
    check("src", size=16, as_json=True)
    first = json.loads(capsys.readouterr().out)["examples"][0]
    assert first == {"file": "cyst/pat0_0.png", "class": "cyst", "patient": "pat0", "split": ""}
    check("src", size=16)
    assert "mass/pat1_1.png mass pat1" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(("sizes", "stops"), [((8, 2), True), ((3, 3), True), ((8, 3), False), ((4, 4), False)])
def test_check_says_when_split_will_stop(files, fetched, sizes, stops):
    result = fetched(files(*(f"{label}/{n}.png" for label, size in zip("ab", sizes, strict=True) for n in range(size))))
    assert ("`split` will stop" in result.problems) == stops
