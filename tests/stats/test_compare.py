import json

import pandas as pd
import pytest
import typer
from sklearn.metrics import balanced_accuracy_score
from typer.testing import CliRunner

from synthtrial.cli.compare import compare
from synthtrial.core.errors import UserError, friendly
from synthtrial.core.files import write_csv
from synthtrial.stats.compare import compare_predictions
from synthtrial.stats.params import StatsParams
from synthtrial.stats.study import briefs


def compared(table, **params):
    return compare_predictions(table, control="real", params=StatsParams(**params)).findings


def with_twin(table):
    return pd.concat([table, table.assign(method="twin")], ignore_index=True)


def run(path, *options):
    app = typer.Typer()
    app.command()(friendly(compare))
    return CliRunner().invoke(app, [str(path), "--control", "real", *options])


@pytest.mark.parametrize("metric", ["balanced_accuracy", "accuracy", "auc"])
@pytest.mark.parametrize("folds", [False, True])
def test_clear_effects_get_their_verdicts(predictions, metric, folds):
    table = predictions({"real": 1, "good": 3, "bad": -1, "alike": 1}, patients=200, runs=5, folds=folds)
    good, bad, alike = compared(table, metric=metric)
    undecided = "no_gain" if alike.ci_high < 0.02 else "inconclusive"
    assert [good.verdict, bad.verdict, alike.verdict] == ["helps", "harms", undecided]


def test_identical_predictions_show_no_difference_only_on_enough_patients(predictions):
    [few], [many] = (compared(with_twin(predictions({"real": 1}, patients=count))) for count in (12, 600))
    assert (few.delta, few.p, few.verdict) == (0, 1, "inconclusive")
    assert few.patients_needed > 12
    assert (many.delta, many.p, many.verdict) == (0, 1, "no_difference")
    assert many.ci_low < 0 < many.ci_high


@pytest.mark.parametrize(
    ("size", "said"), [({"runs": 1, "patients": 500}, "One run"), ({"patients": 5}, "Fewer than 6")]
)
def test_one_run_or_a_handful_of_patients_is_inconclusive(predictions, size, said):
    [finding] = compared(predictions({"real": 0, "gan": 5}, **size))
    assert (finding.verdict, finding.p, finding.ci_low, finding.ci_high) == ("inconclusive", 1, -1, 1)
    assert said in finding.sentence


def test_a_class_missing_from_folds_is_scored_out_of_fold(predictions):
    table = predictions({"real": 1, "gan": 2}, runs=1, classes=("a", "b", "c"))
    table["run"] = table.group // 12
    scores = table.groupby("method").apply(lambda each: balanced_accuracy_score(each.label, each.prediction))
    assert compared(table)[0].delta == pytest.approx(scores["gan"] - scores["real"])
    assert 0 < compared(table, metric="auc")[0].p < 1


def test_a_class_of_one_patient_leaves_its_whole_score_in_doubt(predictions):
    table = predictions({"real": 0, "gan": 9}, patients=300)
    [finding] = compared(table[(table.label == "pneumonia") | (table.group == 0)])
    assert finding.ci_high - finding.ci_low > 0.9


def test_a_patient_is_scored_by_the_vote_of_their_images():
    rows = [
        (method, 0, f"{group}{index}", group, label, called)
        for method, votes in {"real": ["aab", "aab", "b"], "gan": ["abb", "abb", "a"]}.items()
        for group, label, calls in zip("xyz", "abb", votes, strict=True)
        for index, called in enumerate(calls)
    ]
    table = pd.DataFrame(rows, columns=["method", "run", "image", "group", "label", "prediction"])
    [finding] = compared(table, unit="patient")
    assert (finding.control_score, finding.score) == (0.75, 0.25)


def test_the_order_of_rows_does_not_matter(predictions):
    table = predictions({"real": 1, "gan": 2})
    [before], [after] = compared(table), compared(table.sample(frac=1, random_state=0))
    assert (after.delta, after.ci_low, after.p_delong) == pytest.approx((before.delta, before.ci_low, before.p_delong))


FAULTS = {
    "needs one column 'group'": lambda t: t.drop(columns="group"),
    "'real' has 0 predictions for image 3 in run 0": lambda t: t.drop(index=3),
    "'real' has 2 predictions for image 3 in run 0": lambda t: pd.concat([t, t[3:4]]),
    "Row 3 has no label": lambda t: t.assign(label=t.label.mask(t.index == 3, " ")),
    "'normal' in row 3 but 'pneumonia' in row 123": lambda t: t.assign(label=t.label.mask(t.index == 123, "pneumonia")),
    "Use the same names": lambda t: t.assign(prediction=(t.prediction == "normal") * 1),
    "from 0 to 1": lambda t: t.assign(p_normal=100 * t.p_normal),
    "which is not a number": lambda t: t.assign(p_normal="high"),
    "lacks some of its probabilities": lambda t: t.assign(p_normal=t.p_normal.mask(t.index == 3)),
    "Did you mean 'reel'": lambda t: t.replace("real", "reel"),
    "no method to compare": lambda t: t[t.method == "real"],
    "no rows": lambda t: t[:0],
}


@pytest.mark.parametrize("said", FAULTS)
def test_a_faulty_table_is_refused_in_words(predictions, said):
    with pytest.raises(UserError, match=said):
        compared(FAULTS[said](predictions({"real": 1, "gan": 2})))


SAVED = {
    "plain": lambda t: t.to_csv(index=False),
    "with the index": lambda t: t.to_csv(),
    "German Excel": lambda t: "\ufeff" + t.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n"),
    "title and blank rows": lambda t: "Results\n\n" + t.to_csv(index=False) + "\n,,,,,,,\n",
    "blank rows": lambda t: t.to_csv(index=False) + "\n,,,,,,,\n",
    "typed": lambda t: t.assign(label=t.label.str.upper() + " ").rename(columns=str.title).to_csv(index=False),
    "one probability": lambda t: t.drop(columns="p_normal").to_csv(index=False),
    "numbered classes": lambda t: (
        t.assign(label=(t.label != "normal") * 1, prediction=(t.prediction != "normal") * 1.0)
        .rename(columns={"p_normal": "p_0", "p_pneumonia": "p_1"})
        .to_csv(index=False)
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_command_reads_tables_as_people_save_them(predictions, tmp_path, how):
    table = predictions({"real": 1, "NA": 3})
    (tmp_path / "p.csv").write_bytes(SAVED[how](table).encode())
    printed = json.loads(run(tmp_path / "p.csv", "--json").stdout)
    [finding] = compared(table)
    assert printed["comparisons"] == briefs([finding], 0.05, 0.02)
    assert printed["details"][0]["p_delong"] == pytest.approx(finding.p_delong)


def test_the_apostrophe_of_our_own_csv_files_is_undone(predictions, tmp_path):
    table = predictions({"real": 1, "=gan": 3}, classes=("-1", "1"))
    write_csv(tmp_path / "p.csv", table)
    printed = json.loads(run(tmp_path / "p.csv", "--json", "--metric", "auc").stdout)
    assert (printed["classes"], printed["positive"], list(printed["comparisons"])) == (["-1", "1"], "1", ["=gan"])
    assert printed["details"][0]["delta"] == pytest.approx(compared(table, metric="auc")[0].delta, abs=1e-4)


def test_the_command_prints_names_as_text_and_errors_as_one_message(predictions, tmp_path):
    predictions({"real": 1, "[red]gan": 4, "other": 1}).assign(site="A").to_csv(tmp_path / "p.csv")
    printed = run(tmp_path / "p.csv", "--method", "[red]gan", "--scores", "--subgroup", "site").stdout
    assert "[red]gan: helps" in printed
    assert "sensitivity" in printed
    assert "other" not in printed
    for failed, said in [
        (run(tmp_path / "none.csv"), "does not exist"),
        (run(tmp_path / "p.csv", "--alpha", "5"), "alpha"),
    ]:
        assert failed.exit_code == 1
        assert said in failed.stderr
