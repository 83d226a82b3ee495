import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from synthtrial.core.errors import UserError
from synthtrial.core.files import write_csv
from synthtrial.data.finding.inputs import local_inputs
from synthtrial.data.params import DataParams

CLEAN = """path,label,patient,split,Hospital,Age
img/001.png,benign,007,train,Zürich,054
img/002.png,benign,007,train,Zürich,54
img/003.png,malignant,12,train,Oslo,61
img/004.png,None,NA,test,Oslo,
"""
EXPECTED = {
    "origin": [f"img/00{n}.png" for n in range(1, 5)],
    "label": ["benign", "benign", "malignant", "None"],
    "group": [0, 0, 1, 2],
    "given": ["train", "train", "train", "test"],
    "meta_site": ["Zürich", "Zürich", "Oslo", "Oslo"],
    "meta_age": ["054", "54", "61", ""],
}
AS_SAVED = {
    "clean": CLEAN,
    "Excel": "\ufeffsep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n") + ";;;;;\r\n",
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Export, by name\nFile\n\n" + CLEAN.replace("\nimg/003", "\n\nimg/003"),
    "own names": CLEAN.replace("path,label,patient,split", "File Name,DIAGNOSIS,Patient-ID,Set"),
    "unforeseen names": CLEAN.replace("path,label,patient,split", "Bild,Befund,Patient,Teil"),
    "letter case": CLEAN.replace("benign,007,train,Zürich,54", "benign.,007,Training,Zu\u0308rich,54"),
    "Windows paths": CLEAN.replace("img/", "C:\\Users\\me\\export\\IMG\\"),
    "bare ids without zeros": CLEAN.replace("img/00", "").replace(".png", ""),
    "repeated row": CLEAN + CLEAN.splitlines()[1],
}


@pytest.fixture(autouse=True)
def _images(files, _in_scratch):
    files(*EXPECTED["origin"])


def table(text, name="src/labels.csv"):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return name


def read(result):
    return result.manifest[list(EXPECTED)].to_dict("list")


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it(fetched, form):
    assert read(fetched(table(AS_SAVED[form]))) == EXPECTED


def test_a_table_is_found_in_a_folder_or_archive_or_named(fetched):
    assert read(fetched(labels=table(CLEAN, "beside.csv"))) == EXPECTED
    table(CLEAN)
    assert read(fetched()) == read(fetched(shutil.make_archive("all", "zip", ".", "src"))) | {
        "origin": EXPECTED["origin"]
    }


def test_a_workbook_with_numbers_and_a_sheet_of_notes(fetched):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("cases")
    for row in (["Cases"], [], ["Bild", "Befund", "Wer"], [1, 0, "007"], [2, 1.0, 7], [3, "1"]):
        sheet.append(row)
    sheet.merge_cells("C5:C6")
    book.save("t.xlsx")
    result = fetched(labels="t.xlsx", path_column="bild", label_column="Befund", patient_column="Wer")
    assert result.manifest[["label", "group"]].to_dict("list") == {"label": ["0", "1", "1"], "group": [0, 0, 0]}
    assert "does not list: img/004.png" in result.problems


def test_tables_named_after_splits_are_read_together(fetched):
    table("file,class\n001.png,a\n002.png,b\n", "src/train.csv")
    table("file,class\n003.png,a\n004.png,b\n", "src/test.csv")
    assert list(fetched().manifest["given"]) == ["train", "train", "test", "test"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("path,label\n", "no rows"),
        ("a,b\nx,y\n", "No column of labels.csv names the images.*--path-column"),
        (CLEAN.replace("label", "Befund").replace("Hospital", "Ort"), "'Befund' in .*'Ort'.*--label-column"),
        (CLEAN.replace("label", "class").replace("Age", "diagnosis"), "any of the columns class, diagnosis"),
        (CLEAN.replace("test", "fold 3"), "row 5, has the split 'fold 3'"),
        (CLEAN.replace("malignant", "#N/A"), "no class: img/003.png"),
        (CLEAN.replace("malignant", "malignant, grade 2"), "row 4, has more cells"),
        (CLEAN.replace(",61", ',"61'), "row 4, opens a quote"),
        (CLEAN + "img/001.png,malignant,007,train", "both 'benign' and 'malignant'"),
        (CLEAN.replace("001", "8").replace("002", "9"), r"(?s)img/8.png: the file is missing.*img/9.png"),
        (CLEAN.replace("img/001", "other/001"), "other/001.png: the file is missing"),
    ],
)
def test_a_faulty_table_gets_a_message_that_names_the_cause(fetched, text, message):
    with pytest.raises(UserError, match=message):
        fetched(table(text))


def test_a_named_column_must_exist(fetched):
    with pytest.raises(UserError, match="Did you mean 'Hospital'"):
        fetched(table(CLEAN), site_column="hospitl")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_the_encodings_that_excel_writes(fetched, encoding):
    Path("src/t.csv").write_text(CLEAN, encoding=encoding)
    assert read(fetched("src/t.csv")) == EXPECTED


def test_utf_8_is_never_taken_for_windows_1252(fetched):
    assert list(fetched(table("file,label\n001.png,€\n002.png,µm\n")).manifest["label"]) == ["€", "µm"]


def test_the_apostrophe_of_our_own_tables_is_undone(fetched):
    write_csv(Path("src/t.csv"), pd.DataFrame({"path": EXPECTED["origin"], "label": ["-1", "-1", "+", "'s"]}))
    assert fetched().audit["classes"] == {"'s": 1, "+": 1, "-1": 2}


def test_a_table_in_an_archive_reaches_no_file_outside(files, fetched):
    private = files("x.png", root="private") / "x.png"
    table(CLEAN + f"{private},benign,1,train")
    with pytest.raises(UserError, match=r"x\.png: the file is missing"):
        fetched(shutil.make_archive("all", "zip", "src"))


def test_local_inputs_name_what_fetch_reads(tmp_path):
    nothing = dict.fromkeys(("source", "labels", "images", "external", "masks", "exclude"))
    for source in ("phantom", "kermany", "https://127.0.0.1/a.zip"):
        assert local_inputs(DataParams(source=source)) == nothing
    name = table(CLEAN)
    assert local_inputs(DataParams(source=name)) == nothing | {"source": Path(name), "images": tmp_path / "src/img"}
    assert local_inputs(DataParams(source="src", labels=name)) == nothing | {
        "source": Path("src"),
        "labels": Path(name),
    }
