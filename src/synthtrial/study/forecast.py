"""What `init` says of a study before it runs."""

from synthtrial.study.budget import Planned
from synthtrial.study.cost import AFTER_THE_VERDICT
from synthtrial.wording.words import count


def forecast(plan: Planned, allowed: float) -> str:
    params, seconds = plan.params, sum(plan.seconds.values())
    said = [f"With {count(params.runs, 'run')}, the study should take about {duration(seconds)} here."]
    if not params.stats.judges_selectors:
        later = sum(plan.seconds.get(part, 0) for part in AFTER_THE_VERDICT)
        said.append(f"Its verdict should come within {duration(seconds - later)}.")
    if params.stats.metric == "balanced_accuracy":
        said.append(f"Expect an interval of about ±{100 * plan.reach:.1f} points.")
        if plan.reach > params.stats.margin:
            said.append(
                f"That is wider than the margin of {100 * params.stats.margin:g}, so the verdict may stay open. "
                "More --minutes buy more runs, if the patients allow a narrower one."
            )
    if seconds > allowed:
        part = max(plan.seconds, key=plan.seconds.__getitem__)
        said.append(
            f"\nEven the smallest study is over the {duration(allowed)} allowed; its longest part is "
            f"“{part}”, at {duration(plan.seconds[part])}. To cut it, train on fewer images (--per-class 50), or test "
            "on fewer (-S split.test_cap=200)."
        )
    elif all(member.frozen for member in params.train.pool.values()):
        said.append("The time leaves no room for fine-tuning, so the model will be made of heads on frozen features.")
    return " ".join(said)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
