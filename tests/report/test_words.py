import pytest

from synthtrial.outputs.methods import Method
from synthtrial.wording import words


@pytest.mark.parametrize(
    ("method", "name", "plain"),
    [
        (Method("arm"), "real", "real"),
        (Method("arm", "dcgan", augmented=True), "real+dcgan+aug", "real + dcgan, augmented"),
        (
            Method("arm", "vae", True, True, "unverified"),
            "real+vae+sub+aug+unverified",
            "real + vae, subclasses, augmented, unverified",
        ),
        (Method("arm", "vae", False, True, "synthetic_only"), "real+vae+aug+synthetic_only", "vae only, augmented"),
        (Method("arm", "vae", model="vgg"), "real+vae@vgg", "real + vae, vgg alone"),
        (Method("member", model="dinov2"), "member:dinov2", "dinov2 alone"),
        (Method("des", selector="ola"), "des:ola", "OLA"),
        (Method("ras"), "ras", "selector trained on real images"),
        (Method("ras", selector="svm", labelling="conf"), "ras:svm:conf", "SVM (conf) trained on real images"),
        (
            Method("sas", "dcgan", selector="extra_trees", labelling="copy"),
            "sas:dcgan:extra_trees:copy",
            "extra trees (copy) trained on dcgan images",
        ),
    ],
)
def test_methods_have_names_and_plain_words(method, name, plain):
    assert (method.name, words.method(method)) == (name, plain)


def test_rounding_never_hides_the_sign_of_a_bound():
    assert words.difference(0.0123, 0.00012, 0.5) == "+1.2 (+0.01 to +50.0)"
    assert words.difference(1e-17, -0.00003, 0.02) == "0.0 (−0.003 to +2.0)"


def test_an_unbounded_interval_is_not_written_as_numbers():
    assert words.difference(-0.04, -1.0, 1.0) == "−4.0 (no interval)"


def test_a_missing_figure_is_a_dash():
    assert {write(None) for write in (words.whole, words.percent, words.decimal, words.p_value)} == {"–"}
