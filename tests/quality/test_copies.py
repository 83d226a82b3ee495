import os

import numpy as np
import pytest
from scipy.signal import correlate

from benchmarks import copies as planting
from synthtrial.core.errors import UserError
from synthtrial.data.finding.phantom import draw
from synthtrial.quality import matching
from synthtrial.quality.copies import find_copies

DRAWN = draw(50, planting.SIDE, 1).images
SEEN, UNSEEN, OTHERS = DRAWN[:50], DRAWN[50:70], DRAWN[70:]


def edited(images, *edits):
    return planting.edited(images, edits, np.random.default_rng(0))


@pytest.mark.parametrize("unseen", [UNSEEN, UNSEEN[:3], None], ids=["20 unseen", "3 unseen", "none unseen"])
def test_edited_copies_are_traced_to_their_originals_and_other_patients_are_not_flagged(unseen):
    planted = edited(SEEN, planting.flip, planting.shift, planting.brighten, planting.resample)
    nearest = find_copies(np.concatenate([planted, OTHERS]), SEEN, unseen).nearest
    assert nearest["copy"].tolist() == [True] * 50 + [False] * 30
    assert nearest["real"].tolist()[:50] == list(range(50))


def test_smooth_average_and_blank_images_are_not_copies():
    means = SEEN[:48].reshape(3, 16, *SEEN.shape[1:]).mean(1).astype(np.uint8)
    images = np.concatenate([edited(OTHERS, planting.blur), means, 0 * means, 0 * means + 200])
    nearest = find_copies(images, SEEN, UNSEEN).nearest
    assert nearest["copy"].tolist() == [False] * len(images)


def test_a_copy_is_found_when_the_real_set_holds_its_original_many_times():
    seen = np.concatenate([SEEN, SEEN[[0] * 15]])
    nearest = find_copies(edited(SEEN[:1], planting.brighten, planting.resample), seen, UNSEEN).nearest
    assert nearest["lead"].item() < 0.01 and nearest["copy"].item()


def test_duplicated_real_files_do_not_blind_the_calibration():
    planted = edited(SEEN, planting.shift, planting.resample)
    assert find_copies(planted, np.concatenate([SEEN, SEEN])).nearest["copy"].all()


def test_leaving_a_patient_out_hides_that_patients_other_images():
    seen, groups = np.concatenate([SEEN, edited(SEEN[:5], planting.shift)]), np.arange(55) % 50
    assert find_copies(OTHERS, seen).baseline["copy"].sum() == 10
    assert find_copies(OTHERS, seen, groups=groups).baseline["copy"].tolist() == [False] * 55


def test_grey_images_of_another_side_are_searched_for_among_colour_ones():
    grey = SEEN[:5].reshape(5, 48, 2, 48, 2, 3).mean((2, 4, 5)).astype(np.uint8)[..., None]
    assert find_copies(grey, SEEN, UNSEEN).nearest.query("copy")["real"].tolist() == [0, 1, 2, 3, 4]


def test_one_real_image_calibrates_nothing_but_its_twin_is_still_found():
    found = find_copies(SEEN[:2], SEEN[:1])
    assert found.threshold is None and found.nearest["copy"].tolist() == [True, False]
    with pytest.raises(UserError, match="no real images"):
        find_copies(SEEN, SEEN[:0])


def test_similarity_is_the_best_correlation_over_shifts_as_scipy_finds_it():
    image, index = edited(SEEN[:1], planting.shift, planting.blur), matching.Index(SEEN[:1])
    detail, template = matching._detail(matching._thumbnails(image), matching.BAND)[0].numpy(), index.fine[0].numpy()
    lengths = np.sqrt(correlate(detail**2, np.ones_like(template), "valid"))
    expected = (correlate(detail, template, "valid") / lengths).max()
    assert index.search(image).similarity.item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.skipif("SYNTHTRIAL_DATA" not in os.environ, reason="SYNTHTRIAL_DATA names no folder with chest X-rays")
def test_chest_x_rays_meet_the_target_with_twenty_calibration_images():
    rates = planting.trial(*planting.load("chest"), 500, 20, np.random.default_rng(7))
    assert min(rates["exact"], rates["flip+shift+brightness"], rates["+resampled"]) >= 0.95
    assert max(rates["unseen patients"], rates["unseen, blurred"], rates["mean of 16 seen"]) <= 0.02
