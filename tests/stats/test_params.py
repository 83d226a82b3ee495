import pytest

from synthtrial.core.errors import UserError
from synthtrial.stats.params import StatsParams


@pytest.mark.parametrize(
    ("well", "ill"),
    [
        ("NORMAL", "PNEUMONIA"),
        ("normal", "abnormal"),
        ("normal", "glaucoma"),
        ("no_dr", "dr"),
        ("nonreferable", "referable"),
        ("NoFinding", "Effusion"),
        ("uninfected", "parasitized"),
        ("normal", "nodule"),
        ("0", "1"),
        ("-1", "1"),
        ("ER−", "ER+"),
        ("HER2-", "HER2+"),
        ("-", "+"),
        ("ER negative", "ER positive"),
        ("non-melanoma", "melanoma"),
        ("normal", "not normal"),
        ("normal, benign", "malignant"),
        ("1_healthy", "0_sick"),
        ("no", "yes"),
    ],
)
def test_the_positive_class_is_the_one_that_does_not_sound_healthy(well, ill):
    assert StatsParams().positive_among(sorted([well, ill])) == ill


@pytest.mark.parametrize(
    "classes",
    [
        ("melanoma", "nevus"),
        ("fracture", "intact"),
        ("benign", "normal"),
        ("luminal", "triple negative"),
        ("normal tension glaucoma", "ocular hypertension"),
        ("1", "2"),
        ("++", "+++"),
    ],
)
def test_names_that_do_not_say_it_give_no_positive_class(classes):
    assert StatsParams().positive_among(list(classes)) is None


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"positive": "sever"}, "Did you mean 'severe'"),
        ({"grades": ["none", "severe"]}, "every class once"),
        ({"subgroups": ["sites"]}, "Did you mean 'site'"),
        ({"prevalence": 0.1}, "stats.positive"),
    ],
)
def test_wrong_names_are_refused(given, said):
    with pytest.raises(UserError, match=said):
        StatsParams(**given).check_against(["mild", "none", "severe"], ["meta_site"])
