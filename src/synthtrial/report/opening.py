"""The first screen: the verdict in a sentence, and the model to use."""

import re
from collections import Counter
from dataclasses import dataclass

from synthtrial.report import words
from synthtrial.report.study import Json, Results, Study

MODEL = "models/best"
_OF_GENERATORS = ("augmented", "unaugmented")


@dataclass(frozen=True)
class Answer:
    verdict: str | None
    headline: str
    detail: str


@dataclass(frozen=True)
class Model:
    name: str
    how: str
    scores: list[tuple[str, str, str]]
    """A metric, its value and its interval."""
    scored_on: str


def sentence(study: Study, finding: Json) -> str:
    """What `stat_test` says of a comparison, with plain names, and naming the generator if there are several."""
    said = finding["sentence"]
    for name in (finding["method"], finding["control"]):
        said = said.replace(f"'{name}'", f"“{words.method(name)}”")
    if len(study.generators) > 1 and finding["kind"] in _OF_GENERATORS:
        said = re.sub("(?<=[Tt]he synthetic images)", f" from {_generator(finding['method'])}", said, count=1)
    return said


def answer(study: Study, results: Results) -> Answer:
    if not (finding := results.verdict["headline"]):
        kinds = words.listed(results.verdict["family"])
        detail = f"It made no comparison of the kinds that stats.family names ({kinds}), so all are exploratory."
        return Answer(None, "This study gives no verdict", detail)
    headline, _, detail = sentence(study, finding).partition(": ")
    rivals = results.family[
        (results.family["kind"] == finding["kind"]) & (results.family["method"] != finding["method"])
    ]
    if len(rivals) and finding["kind"] in _OF_GENERATORS:
        others = (
            f"{_generator(name)}, {words.VERDICTS[said]}" for name, said in rivals[["method", "verdict"]].to_numpy()
        )
        detail += f" Other generators: {'; '.join(others)}."
    return Answer(finding["verdict"], headline, words.capital(detail))


def _generator(arm: str) -> str:
    return arm.split("+")[1]


def _system(study: Study) -> tuple[str, str]:
    """The name of what is shipped, and how it came about."""
    chosen = Counter(run["system"] for run in study.best).most_common()
    if len(chosen) > 1:
        parts = (f"{words.method(system)} in {words.count(runs, 'run')}" for system, runs in chosen)
        return "The mean of each run's best system", f"Chosen on validation images: {'; '.join(parts)}."
    system, members = chosen[0][0], [member["name"] for member in study.best[0]["members"]]
    voted = system == "pool_vote"
    name = (
        f"{members[0]} alone"
        if len(members) == 1 and system.startswith(("pool_vote", "member:"))
        else words.capital(words.method(system))
    )
    made = "One classifier" if members[0] in name and len(members) == 1 else f"Made of {words.listed(members)}"
    real = ", trained on real images only" if system.startswith(("pool_vote", "member:", "ras:")) else ""
    averaged = f", averaged over {study.runs} runs" if study.runs > 1 else ""
    why = "No rival clearly beat it" if voted else "It clearly beat the pool's vote"
    return name, f"{made}{real}{averaged}. {why} on validation images."


def model(study: Study) -> Model:
    name, how = _system(study)
    verdict, scores = study.test.verdict, study.test.tables["scores"]
    wanted = ["balanced_accuracy", "auc", *(["sensitivity", "specificity"] if verdict["positive"] else ["accuracy"])]
    own = scores[scores["method"] == "best"].set_index("metric").to_dict("index")
    rows = [
        (
            words.capital(words.metric(key)),
            words.score(row["value"], key),
            words.span(row["ci_low"], row["ci_high"], key),
        )
        for key in wanted
        if (row := own.get(key))
    ]
    positive = f" Sensitivity is for “{verdict['positive']}”." if verdict["positive"] else ""
    return Model(name, how, rows, f"Each run's system on its test images, with {level(study)} intervals.{positive}")


def level(study: Study) -> str:
    return f"{100 * (1 - study.test.verdict['alpha']):g}%"


def looks(study: Study) -> str:
    said = f"{words.count(study.experiments, 'experiment has', 'experiments have')} been scored on this test set"
    if study.experiments == 1:
        return f"{said}: this one."
    return f"{said}. The intervals do not allow for that: the best of several tries looks better than it is."
