import pytest

from synthtrial.report import words


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("real", "real"),
        ("real+dcgan+aug", "real + dcgan, augmented"),
        ("real+vae+sub+aug+unverified", "real + vae, subclasses, augmented, unverified"),
        ("real+vae+aug+synthetic_only", "vae only, augmented"),
        ("member:dinov2", "dinov2 alone"),
        ("ras", "selector trained on real images"),
        ("ras:svm:conf", "SVM (conf) trained on real images"),
        ("sas:dcgan:extra_trees:copy", "extra trees (copy) trained on dcgan images"),
    ],
)
def test_methods_have_plain_names(name, plain):
    assert words.method(name) == plain


def test_rounding_never_hides_the_sign_of_a_bound():
    assert words.difference(0.0123, 0.00012, 0.5) == "+1.2 (+0.01 to +50.0)"
    assert words.difference(1e-17, -0.00003, 0.02) == "0.0 (−0.003 to +2.0)"


def test_an_unbounded_interval_is_not_written_as_numbers():
    assert words.difference(-0.04, -1.0, 1.0) == "−4.0 (no interval)"


def test_a_missing_figure_is_a_dash():
    assert {write(None) for write in (words.whole, words.percent, words.decimal, words.p_value)} == {"–"}
