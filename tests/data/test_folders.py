import shutil

import numpy as np
import pytest
from PIL import Image

from synthtrial.core.errors import UserError
from synthtrial.data.params import DataParams
from synthtrial.data.reading import read_folder
from synthtrial.data.survey import survey


@pytest.mark.parametrize(
    "names",
    [("train", "val", "test"), ("Training", "Validation", "Testing"), ("train_set", "valid", "TestSet"),
     ("seg_train", "seg_dev", "seg_test"), ("1_train", "2_val", "3_hold-out")],
)  # fmt: skip
@pytest.mark.parametrize("layout", ["{s}/{c}", "{c}/{s}", "export/images/{s}/{c}", "{s}/{c}/images"])
def test_splits_and_classes_in_the_usual_layouts(files, fetched, names, layout):
    expected = {
        f"{layout.format(s=name, c=label)}/x.png": (split, label)
        for name, split in zip(names, ("train", "val", "test"), strict=True)
        for label in ("a", "b")
    }
    result = fetched(files(*expected))
    assert {origin: (split, result.by("label")[origin]) for origin, split in result.by("given").items()} == expected


def test_a_class_may_have_a_splits_word_in_its_name(files, fetched):
    result = fetched(files("stress_test/1.png", "rest/1.png"))
    assert (result.audit["classes"], result.audit["splits"]) == ({"rest": 1, "stress_test": 1}, {})


def test_litter_is_ignored_and_spellings_are_joined(files, fetched):
    root = files("train/Normal/1.png", "train/Normal/2.JPG", "test/normal/3.png", "train/ill/4.png")
    files("train/ill/.ipynb_checkpoints/4-checkpoint.png", "__MACOSX/train/ill/4.png", "train/ill/._4.png")
    for name in ("Thumbs.db", ".DS_Store", "desktop.ini", "4.png:Zone.Identifier"):
        (root / "train/ill" / name).write_text("x")
    (root / "train/ill/loop").symlink_to(root)
    assert fetched().audit["classes"] == {"Normal": 3, "ill": 1}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a/1.png", "a/2.png"], "all of one class"),
        (["a/1.png", "b/2.png", "loose.png"], "no class: loose.png"),
        (["train/a/1.png", "test/b/1.png", "a/2.png"], "not for a/2.png"),
        (["north/a/1.png", "north/b/1.png", "south/a/1.png", "south/b/1.png"], "outer folders"),
        (["ill_1.png", "ill_2.png", "well_1.png", "well_2.png"], r"suggest the pattern '\(well\|ill\)'"),
    ],
)
def test_an_unclear_layout_is_refused(files, fetched, names, message):
    with pytest.raises(UserError, match=message):
        fetched(files(*names))


@pytest.mark.parametrize("pattern", [r"^\d+_([a-z]+)", "ill|well", {"ill": "_ill", "well": "_well"}])
def test_labels_in_file_names(files, fetched, pattern):
    files("all/1_ill.png", "all/2_well.png", "all/3_ill.png")
    assert list(fetched(label_pattern=pattern).manifest["label"]) == ["ill", "well", "ill"]


@pytest.mark.parametrize("pattern", [r"K\d+", r"^(K\d+)_.*", r"(?P<patient>\d+)_(x|y)", r"(K|M)\d+"])
def test_a_patient_pattern_means_what_its_writer_meant(files, fetched, pattern):
    files("a/K1_x.png", "a/K1_y.png", "a/K10_x.png", "b/K2_x.png")
    assert list(fetched(patient_pattern=pattern).manifest["group"]) == [0, 1, 1, 2]


@pytest.mark.parametrize("name", ["patient{p}_{i}", "{p:03}_{side}", "ab{p}-{i}", "who{p}/scan{i}"])
def test_patients_that_paths_suggest_are_grouped_and_stated(files, fetched, name):
    sides = ("left", "right")
    who = {f"{'ab'[p % 2]}/{name.format(p=p, i=i, side=sides[i])}.png": p for p in range(12) for i in (0, 1)}
    result = fetched(files(*who))
    assert len({(who[origin], group) for origin, group in result.by("group").items()}) == result.audit["groups"] == 12
    assert any(note.startswith("Took the patients from") for note in result.audit["notes"])
    assert fetched(patient_pattern="none").audit["groups"] == 24


def test_numbering_that_starts_again_is_no_patient(files, fetched):
    files(*(f"{split}/{label}/img_{n}_x.png" for split in ("train", "test") for label in "ab" for n in range(12)))
    assert fetched().audit["groups"] == 48


@pytest.mark.parametrize("name", ["{p}_{i}", "k{p}/{i}"])
def test_a_weak_hint_of_patients_is_a_question_whose_answer_works(files, fetched, name):
    files(*(f"{'ab'[p % 2]}/{name.format(p=p, i=i)}.png" for p in range(4) for i in (0, 1)))
    with pytest.raises(UserError, match=r"could be the patient.*--patient-pattern") as asked:
        fetched()
    assert fetched(patient_pattern=str(asked.value).split("'")[-2]).audit["groups"] == 4


def mask(path, level=255):
    values = np.zeros((32, 32), np.uint8)
    values[8:16, 4:28] = level
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path)
    return (values > 0)[..., None]


@pytest.mark.parametrize(("name", "level"), [("a/1_mask.png", 255), ("masks/a/1.png", 1), ("a/masks/1.jpg", 255)])
def test_masks_are_paired_and_are_no_class(files, fetched, name, level):
    expected = mask(files("a/1.png", "b/1.png") / name, level)
    result = fetched()
    assert result.by("has_mask") == {"a/1.png": True, "b/1.png": False}
    assert np.array_equal(np.load(result.out / "masks.npy"), [expected, expected * 0])


def test_the_mask_set_loses_copies_of_study_images(files, fetched):
    root, other = files("a/1.png", "b/1.png"), files("images/x.png", root="other")
    Image.open(root / "a/1.png").save(other / "images/y.jpg", quality=95)
    expected, _ = mask(other / "masks/x.png"), mask(other / "masks/y.png")
    result = fetched(masks="other")
    assert np.array_equal(np.load(result.out / "mask_set/masks.npy"), [expected])
    assert np.array_equal(np.load(result.out / "mask_set/images.npy")[0, ..., 0], Image.open(other / "images/x.png"))
    assert "images/y.jpg" in result.problems
    assert not (fetched().out / "mask_set").exists()


def test_exclusion(files, fetched, tmp_path):
    files("a/1.png", "a/2.png", "a/3.png", "b/1.png", "b/4.png")
    (tmp_path / "list.txt").write_text("\ufeff# blurred\r\nA\\1.PNG\r\n\r\n4 \r\n", encoding="utf-8")
    result = fetched(exclude="list.txt")
    assert (list(result.manifest["origin"]), result.audit["excluded"]) == (["a/2.png", "a/3.png", "b/1.png"], 2)
    for line, message in (("1.png", "could be a/1.png, b/1.png"), ("b/2.png", "does not hold: b/2.png")):
        (tmp_path / "list.txt").write_text(line)
        with pytest.raises(UserError, match=message):
            fetched(exclude="list.txt")


def test_a_larger_subset_contains_a_smaller(files, fetched):
    files(*(f"{label}/{n}.png" for label in "abc" for n in range(8)))
    small, large = (fetched(subset={"a": number, "c": "all"}) for number in (3, 5))
    assert (small.audit["classes"], small.audit["outside_subset"]) == ({"a": 3, "c": 8}, 13)
    assert set(small.manifest["origin"]) < set(large.manifest["origin"])
    with pytest.raises(UserError, match="which has 8"):
        fetched(subset={"a": 9, "b": 1})


@pytest.mark.parametrize(
    "values", [{"patient_pattern": "x"}, {"source": "x", "phantom_patients": 9}, {"source": "x", "label_pattern": "("}]
)
def test_parameters_without_effect_are_refused(values):
    with pytest.raises(ValueError, match=list(values)[-1]):
        DataParams(**values)


def test_read_folder_with_and_without_classes(files):
    images, table = read_folder(root := files("a/1.png", "b/2.png"), 32)
    assert table.to_dict("list") == {"origin": ["a/1.png", "b/2.png"], "label": ["a", "b"]}
    assert np.array_equal(images[1, ..., 0], Image.open(root / "b/2.png"))
    assert list(read_folder(root / "a", 8)[1]["label"]) == [""]
    assert list(read_folder(shutil.make_archive("flat", "zip", root, "a"), 8)[1]["label"]) == [""]


def test_survey_suggests_values_that_fetch_accepts(files, fetched):
    root = files("train/ill_1.png", "train/well_2.png", "test/ill_3.png", "test/well_4.png")
    found = survey("src")
    assert found.values == {"source": str(root), "label_pattern": "(well|ill)"}
    assert (bool(found.test_images), found.has_masks, found.side, found.channels) == (True, False, 32, 1)
    assert fetched(**found.values).audit["classes"] == found.classes == {"ill": 2, "well": 2}
