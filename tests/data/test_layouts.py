"""Layouts of public sets, with drawn images and invented ids. Each is read rightly, or gets the right question."""

import numpy as np
import openpyxl
import pytest

from synthtrial.core.errors import UserError
from tests.data.layouts import assert_read, mask, table

BREAKHIS = [("benign", "adenosis", "B_A"), ("benign", "fibroadenoma", "B_F")]
BREAKHIS += [("malignant", "ductal_carcinoma", "M_DC"), ("malignant", "lobular_carcinoma", "M_LC")]


def test_breakhis_has_two_depths_of_classes_above_patients_and_magnifications(files, fetched):
    truth = {}
    for p in range(16):
        label, kind, code = BREAKHIS[p % 4]
        for zoom in (40, 100):
            folder = f"histology_slides/breast/{label}/SOB/{kind}/SOB_{code}_14-{9100 + p}AB/{zoom}X"
            truth[f"{folder}/SOB_{code}-14-{9100 + p}AB-{zoom}-001.png"] = label, p
    files(*truth)
    with pytest.raises(UserError, match=r"outer folders \(benign, malignant\) or the inner ones \(adenosis"):
        fetched()
    assert_read(fetched(label_pattern="(?:^|/)(benign|malignant)/"), truth)


def test_breakhis_repacked_has_its_patients_in_the_names_alone(files, fetched):
    truth = {
        f"{'test' if p > 11 else 'train'}/{label}/SOB_{code}-14-{9100 + p}AB-400-00{n}.png": (label, p)
        for p, (label, _, code) in enumerate(BREAKHIS * 4)
        for n in (1, 2, 3)
    }
    assert_read(fetched(files(*truth)), truth)


def test_mura_labels_folders_in_tables_without_headers(files, fetched):
    truth = {}
    for split, people in (("train", range(1, 13)), ("valid", range(13, 19))):
        studies = {
            f"MURA-v1.1/{split}/XR_{('HAND', 'WRIST')[p // 2 % 2]}/patient{p:05}/study{s}_{word}/": (str(ill), p)
            for p in people
            for s in range(1, 2 + (p % 3 == 0))
            for ill, word in [((p + s) % 2, ("negative", "positive")[(p + s) % 2])]
        }
        own = {f"{study}image{n}.png": said for study, said in studies.items() for n in (1, 2)}
        table(f"MURA-v1.1/{split}_labeled_studies.csv", [[study, label] for study, (label, _) in studies.items()])
        table(f"MURA-v1.1/{split}_image_paths.csv", [[name] for name in own])
        truth |= own
    assert_read(result := fetched(files(*truth)), truth)
    assert result.audit["groups_by_split"] == {"train": 12, "val": 6}


def test_nih_has_findings_in_one_cell_boxes_in_another_table_and_lists_for_the_split(files, fetched):
    cells = ["No Finding", "Effusion|Mass", "Effusion", "Mass", "No Finding"]
    names = {f"{n // 2 + 1:08}_{n % 2:03}.png": n for n in range(48)}
    rows = [
        [name, cells[n % 5], n % 2, n // 2 + 1, 30 + n // 2, "MF"[n // 2 % 2], "PA", 0.143] for name, n in names.items()
    ]
    header = "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Age,Patient Gender,View Position,Spacing[x"
    table("Data_Entry_2017.csv", [header.split(","), *rows])
    boxes = [["00000001_001.png", finding, 3.5, 4.5] for finding in ("Mass", "Effusion")]
    table("BBox_List_2017.csv", [["Image Index", "Finding Label", "Bbox [x", "y"], *boxes])
    table("train_val_list.txt", [[name] for name in names][:36])
    table("test_list.txt", [[name] for name in names][36:])
    truth = {
        f"images_{n // 4 + 1:03}/images/{name}": ("Effusion" if n % 5 in (1, 2) else "no Effusion", n // 2)
        for name, n in names.items()
    }
    with pytest.raises(UserError, match=r"Data_Entry_2017.csv.*--finding.*Effusion, Mass, No Finding"):
        fetched(files(*truth))
    assert_read(result := fetched(finding="effusion"), truth)
    assert result.audit["groups_by_split"] == {"train": 18, "test": 6}


def test_aptos_keeps_its_test_classes_back(files, fetched):
    codes = [np.random.default_rng(n).bytes(6).hex() for n in range(40)]
    truth = {f"train_images/{code}.png": (str(n % 5), n) for n, code in enumerate(codes[:30])}
    table("train.csv", [["id_code", "diagnosis"], *([code, n % 5] for n, code in enumerate(codes[:30]))])
    table("test.csv", [["id_code"], *([code] for code in codes[30:])])
    table("sample_submission.csv", [["id_code", "diagnosis"], *([code, 0] for code in codes[30:])])
    assert_read(result := fetched(files(*truth, *(f"test_images/{code}.png" for code in codes[30:]))), truth)
    assert (result.audit["unlisted"], result.audit["splits"]) == (10, {})


def test_pad_ufes_has_parts_symptoms_patients_and_lesions(files, fetched):
    truth, rows = {}, [["patient_id", "lesion_id", "smoke", "age", "region", "diagnostic", "itch", "img_id", "biopsed"]]
    for n in range(48):
        name, label = f"PAT_{n // 4 + 1}_{n // 2 + 100}_{n + 500}.png", ("BCC", "NEV", "ACK")[n // 2 % 3]
        rows.append(
            [f"PAT_{n // 4 + 1}", n // 2 + 100, n % 8 < 4, 40 + n // 4, "ARM", label, n % 3 == 0, name, n % 2 == 0]
        )
        truth[f"images/imgs_part_{n % 3 + 1}/{name}"] = label, n // 4
    table("metadata.csv", rows)
    assert_read(fetched(files(*truth)), truth)


def test_inbreast_names_a_file_by_its_start_and_the_patient_in_its_middle(scans, fetched):
    truth, rows = (
        {},
        [["Patient ID", "Patient age", "Laterality", "View", "Acquisition date", "File Name", "ACR", "Bi-Rads"]],
    )
    for n in range(48):
        side, view, who = "LR"[n // 2 % 2], ("CC", "ML")[n % 2], np.random.default_rng(n // 4).bytes(8).hex()
        rows.append(
            [
                "removed",
                "removed",
                side,
                view,
                201001,
                90586900 + 26 * n,
                n // 4 % 4 + 1,
                label := ("1", "2", "4a")[n // 2 % 3],
            ]
        )
        truth[f"AllDICOMs/{90586900 + 26 * n}_{who}_MG_{side}_{view}_ANON.dcm"] = label, n // 4
    table("INbreast.csv", rows, delimiter=";")
    scans({name: {"PatientID": ""} for name in truth})
    with pytest.raises(UserError, match=r"'ACR' in INbreast.csv, 'Bi-Rads'.*--label-column"):
        fetched()
    assert_read(fetched(label_column="Bi-Rads"), truth)


def test_covid_radiography_has_masks_and_a_workbook_for_each_class(files, fetched):
    truth = {}
    for label in ("COVID", "Normal", "Viral Pneumonia"):
        book = openpyxl.Workbook()
        book.active.append(["FILE NAME", "FORMAT", "SIZE", "URL"])
        for n in range(1, 13):
            book.active.append([f"{label.upper()}-{n}", "PNG", "256*256", f"https://example.org/{n % 2}"])
            truth[f"{label}/images/{label}-{n}.png"] = label, (label, n)
            mask(f"{label}/masks/{label}-{n}.png")
        book.save(f"src/{label}.metadata.xlsx")
    assert_read(result := fetched(files(*truth)), truth)
    assert result.audit["masks"] == 36


def test_lc25000_has_organs_above_its_classes(files, fetched):
    labels = ("colon_aca", "colon_n", "lung_aca", "lung_n", "lung_scc")
    truth = {
        f"{label.split('_')[0]}_image_sets/{label}/{label.replace('_', '')}{n}.jpeg": (label, (label, n))
        for label in labels
        for n in range(1, 9)
    }
    with pytest.raises(UserError, match=r"colon_image_sets, lung_image_sets.*--label-pattern") as asked:
        fetched(files(*truth))
    assert_read(fetched(label_pattern=str(asked.value).split("'")[-2]), truth)


def test_kermanys_oct_has_one_patient_under_two_classes(files, fetched):
    truth = {
        f"{'test' if p > 14 else 'train'}/{label}/{label}-{9016042 + 37 * p}-{n}.jpeg": (label, p)
        for p in range(21)
        for label in {("CNV", "DRUSEN", "NORMAL")[p % 3], "DRUSEN" if p == 3 else ("CNV", "DRUSEN", "NORMAL")[p % 3]}
        for n in (1, 2)
    }
    assert_read(fetched(files(*truth)), truth)


def test_idc_has_classes_inside_patients(files, fetched):
    truth = {
        f"{8860 + p}/{label}/{8860 + p}_idx5_x{x}01_y51_class{label}.png": (label, p)
        for p in range(12)
        for label, x in (("0", 1), ("0", 2), ("1", 3), ("1", 4))
    }
    assert_read(fetched(files(*truth)), truth)


def test_covidx_has_lists_with_spaces_and_no_header(files, fetched):
    truth = {}
    for split, numbers in (("train", range(32)), ("test", range(32, 48))):
        rows = [
            [
                f"A{700 + n // 2}",
                f"{n * 7919 % 997}x.png",
                ("negative", "positive")[n // 2 % 2],
                ("rsna", "cohen", "sirm")[n % 3],
            ]
            for n in numbers
        ]
        table(f"{split}.txt", rows, delimiter=" ")
        truth |= {f"{split}/{name}": (label, who) for who, name, label, _ in rows}
    with pytest.raises(UserError, match=r"'column 3' in .*'column 4'.*--label-column"):
        fetched(files(*truth))
    assert_read(fetched(label_column="column 3"), truth)
