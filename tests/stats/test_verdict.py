import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from synthtrial.stats.planning import detectable, plan
from synthtrial.stats.variance import Estimate
from synthtrial.stats.verdict import decide
from synthtrial.wording.words import rounded


def found(value, se, between=0.0):
    return Estimate(value, se**2, between, 0.0, 99, 5, 100)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.floats(-3.5, 3.5), st.floats(0.001, 0.05)), min_size=1, max_size=6))
def test_verdict_interval_and_p_always_agree(drawn):
    for each in decide([found(t * se, se) for t, se in drawn], alpha=0.05, margin=0.02):
        assert (each.verdict == "helps") == (each.ci_low > 0)
        assert (each.verdict == "harms") == (each.ci_high < 0)
        assert (each.verdict in ("helps", "harms")) == (each.p < 0.05)
        assert (each.verdict == "no_difference") == (-0.02 < each.ci_low <= 0 <= each.ci_high < 0.02)
        assert (each.verdict == "no_gain") == (each.ci_low <= -0.02 and 0 <= each.ci_high < 0.02)


def test_holm_agrees_with_statsmodels_and_stops_at_the_first_failure():
    family = [found(value, 0.01) for value in (0.021, -0.04, 0.022, 0.0205)]
    verdicts = decide(family, alpha=0.05, margin=0.02)
    assert [each.p for each in verdicts] == pytest.approx(multipletests([each.p for each in family], method="holm")[1])
    assert all(each.p < 0.05 for each in family)
    assert [each.verdict for each in verdicts] == ["inconclusive", "harms", "inconclusive", "inconclusive"]
    assert [each.alpha for each in verdicts] == pytest.approx([0.05 / 3, 0.05 / 4, 0.05 / 3, 0.05 / 3])


def test_an_interval_that_rules_out_only_a_gain():
    assert decide([found(-0.015, 0.01)], alpha=0.05, margin=0.02)[0].verdict == "no_gain"


def test_rounding_never_crosses_a_threshold():
    assert [rounded(0.049996, 0.05), rounded(0.000012, 0), rounded(0.123456, 0)] == [0.049996, 0.00001, 0.1235]


def test_planning_agrees_with_statsmodels():
    study = found(0.02, 0.03)  # 100 patients whose differences have a standard deviation of 0.3
    solve = TTestPower().solve_power
    assert detectable(study, 0.05) == pytest.approx(0.3 * solve(nobs=100, alpha=0.05, power=0.8), rel=0.005)
    needed = plan(study, alpha=0.05, margin=0.02)
    assert needed.runs == 5
    assert needed.patients == pytest.approx(solve(effect_size=0.02 / 0.3, alpha=0.05, power=0.8), rel=0.08)


def test_unsteady_training_asks_for_runs_not_only_patients():
    assert plan(found(0.03, 0.005, between=0.015**2), alpha=0.05, margin=0.02).runs > 20
    assert plan(found(0.0, 0.005, between=0.2**2), alpha=0.05, margin=0.02) is None
