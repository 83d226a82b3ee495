"""Every credible key joins, no other does, and what could go either way is asked."""

from pathlib import Path

import pydicom
import pytest

from synthtrial.core.errors import UserError
from tests.data.layouts import assert_read, table

CLASSES = ("ill", "well")
SURNAMES = ("Abel", "Baer", "Cole", "Dorn", "Eder", "Fink", "Gray", "Holt", "Imre", "Jost", "Kern", "Lund")


@pytest.mark.parametrize(
    "name",
    [
        "subject-{p}/slide_{i}",
        "{long}/case{i}",
        "{long}/2019_0{month}_1{i}/a",
        "{surname}/{i}",
        "{surname}_{i}",
        "{side}/{p}",
        "{long}{letter}",
        "slice{i}_n{long}",
        "{unique}-AB-{long}-01",
        "shot{long}_png.rf.{unique}",
        "batch_{i}/pt{p}_{unique}",
    ],
)
def test_the_patient_in_a_path(files, fetched, name):
    truth = {}
    for p, surname in enumerate(SURNAMES):
        for i in (0, 1):
            parts = {"side": ("left", "right")[i], "letter": "LR"[i], "unique": f"{(2 * p + i + 1) * 7919:x}c"}
            path = name.format(p=p, i=i, long=73100 + p, month=p % 3 + 1, surname=surname, **parts)
            truth[f"{CLASSES[p % 2]}/{path}.png"] = CLASSES[p % 2], p
    assert_read(fetched(files(*truth)), truth)


@pytest.mark.parametrize("name", ["2020-03-{day}/{n}", "IMG_202003{day}_1015{n}", "part{day}/{n}", "tile_{day}_{n}"])
def test_dates_parts_and_tiles_are_no_patients(files, fetched, name):
    files(*(f"{CLASSES[n % 2]}/{name.format(day=10 + n // 3, n=10 + n)}.png" for n in range(30)))
    assert (fetched().audit["groups"], fetched().audit["patients"]) == (30, None)


@pytest.mark.parametrize(
    "name", ["{long}_p{i}", "{long}/case{i}", "P_{long}_view{i}/{half}", "clinic{clinic}/pat{long}_{i}{half}"]
)
def test_of_two_keys_that_differ_the_patient_is_taken(files, fetched, name):
    truth = {
        f"{CLASSES[p % 2]}/{name.format(long=640 + p, i=i, half=half, clinic=p // 2)}.png": (CLASSES[p % 2], p)
        for p in range(16)
        for i in range(4)
        for half in "ab"
    }
    assert_read(fetched(files(*truth)), truth)


def test_a_number_that_recurs_in_every_class_is_no_patient(files, fetched):
    files(*(f"{CLASSES[n // 30]}/{n}_{n % 10}.png" for n in range(60)))
    assert fetched().audit["groups"] == 60


def test_versions_of_an_image_are_joined_among_names_of_another_form(files, fetched):
    truth = {f"{CLASSES[n % 2]}/eye_1_{n}.png": (CLASSES[n % 2], n) for n in range(20)}
    truth |= {f"{CLASSES[n % 2]}/dsc{n}_v{i}.png": (CLASSES[n % 2], n) for n in range(20, 30) for i in (0, 1)}
    assert_read(fetched(files(*truth)), truth)


def test_a_patient_with_a_third_of_the_images_is_still_one(files, fetched):
    truth = {f"{CLASSES[p % 2]}/{p}_{i}.png": (CLASSES[p % 2], p) for p in range(10) for i in range(2 if p else 10)}
    assert_read(fetched(files(*truth)), truth)


def with_columns(files, **columns):
    """32 images of 16 patients, and the truth."""
    truth = {f"f{n}.png": (CLASSES[n // 2 % 2], n // 2) for n in range(32)}
    rows = [[name, truth[name][0], *(cell(n) for cell in columns.values())] for n, name in enumerate(truth)]
    table("t.csv", [["file", "label", *columns], *rows])
    files(*truth)
    return truth


@pytest.mark.parametrize(
    "columns",
    [
        {"Fallnummer": lambda n: f"F{n // 2}"},
        {"patient": lambda n: (f"AB-00{n // 2}", f"ab {n // 2}")[n % 2]},
        {"patient": lambda n: (f"12-0{10 + n // 2}", f"120{10 + n // 2}")[n % 2]},
        {"patient": lambda n: n // 2, "slide": lambda n: n % 5, "age": lambda n: 50 + n // 4},
        {"patient": lambda n: "" if n % 4 == 1 else n // 2, "lesion_id": lambda n: f"L{n // 2}"},
        {"patient": lambda n: n, "MRN": lambda n: n // 2},
    ],
)
def test_the_patient_in_columns(files, fetched, columns):
    truth = with_columns(files, **columns)
    assert_read(fetched(), truth)


def test_a_column_that_could_be_the_patient_is_a_question(files, fetched):
    truth = with_columns(files, Tier=lambda n: n // 2)
    with pytest.raises(UserError, match=r"'Tier' in t.csv.*\(--patient-column\) to 'Tier'"):
        fetched()
    assert_read(fetched(patient_column="Tier"), truth)
    assert fetched(patient_pattern="none").audit["groups"] == 32


@pytest.mark.parametrize("name", ["{n}", "{n}_{who}"])
def test_a_scattered_number_with_more_values_than_ages_have_is_a_question(files, fetched, name):
    rows = {f"{name.format(n=1000 + n, who=n % 131)}.png": [CLASSES[n % 2], n % 131] for n in range(262)}
    table("t.csv", [["file", "label", "who"], *([file, *row][: 2 + (name == "{n}")] for file, row in rows.items())])
    with pytest.raises(UserError, match="could be the patient"):
        fetched(files(*rows))


def test_a_repeating_column_that_is_no_patient_is_named(files, fetched):
    with_columns(files, bmi=lambda n: 20 + n % 11)
    audit = fetched().audit
    assert audit["groups"] == 32
    assert "Did not take 'bmi' in t.csv for the patient" in " ".join(audit["notes"])


@pytest.mark.parametrize(
    "tags",
    [
        lambda n: {"PatientID": f"view{n}"},
        lambda n: {"StudyInstanceUID": f"1.2.{n // 2}"},
        lambda n: {"PatientID": "ANON1"},
    ],
)
def test_a_header_does_not_hide_the_patient_in_the_path(scans, fetched, tags):
    truth = {f"{CLASSES[n // 4 % 2]}/{5500 + n // 4}/{n % 4}.dcm": (CLASSES[n // 4 % 2], n // 4) for n in range(32)}
    scans({name: tags(n) for n, name in enumerate(truth)})
    assert_read(fetched(), truth)


def test_a_header_joins_patients_that_the_table_parts_and_reports_are_passed_over(scans, fetched):
    scans({f"{n}.dcm": {"PatientID": f"H{n // 2}"} for n in range(8)})
    table("t.csv", [["file", "label", "patient"], *([f"{n}.dcm", CLASSES[n // 4], n] for n in range(8))])
    report = pydicom.dcmread("src/0.dcm")
    report.SOPClassUID = pydicom.uid.GrayscaleSoftcopyPresentationStateStorage
    del report.PixelData, report.Rows
    report.save_as(Path("src/state"))
    result = fetched()
    assert list(result.manifest["group"]) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert "1 DICOM object without a picture, such as reports: state" in " ".join(result.audit["notes"])


def test_a_stated_key_means_the_same_in_an_external_set_and_a_guessed_one_does_not(files, fetched):
    files(*(f"{CLASSES[p % 2]}/{p}_{i}.png" for p in range(10) for i in (0, 1)))
    files(*(f"{CLASSES[p % 2]}/{p}_{i}.png" for p in range(8, 18) for i in (0, 1)), root="other")
    assert fetched(external="other").audit["leaked"] == 0
    assert fetched(external="other", patient_pattern=r"^\d+").audit["leaked"] == 4
