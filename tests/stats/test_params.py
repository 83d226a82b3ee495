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
    ],
)
def test_the_positive_class_is_the_one_that_does_not_sound_healthy(well, ill):
    assert StatsParams().positive_among(sorted([well, ill])) == ill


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
