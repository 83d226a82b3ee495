"""Pixels of more than 8 bits: windows, the robust range, masks, and the rule of older models."""

import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from synthtrial.core.errors import UserError
from synthtrial.core.params import validate
from synthtrial.data.decoding.decode import open_image, stored
from synthtrial.data.decoding.depth import stretched
from synthtrial.data.decoding.masks import decode_mask
from synthtrial.data.decoding.params import BIT_DEPTH, Decoding, Scaling
from tests.data.test_dicom import FORMS, LEVELS, TWELVE, write

CT = {"Modality": "CT", "RescaleSlope": 1, "RescaleIntercept": -1024}
UNITS = np.array([[-1000, -160, 0, 20], [60, 80, 240, 1500]])


def seen(pixels, scaling=Scaling()):  # noqa: B008
    return np.asarray(open_image(pixels, None, scaling).image).astype(int)


def tissue(side=64, seed=0):
    """Smooth, from 0 to 1."""
    coarse = np.random.default_rng(seed).integers(0, 256, (8, 8), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((side, side), Image.Resampling.BICUBIC)) / 255


@pytest.mark.parametrize(
    ("window", "levels"),
    [
        ("brain", [0, 0, 0, 64, 191, 255, 255, 255]),
        ("Soft tissue", [0, 0, 102, 115, 140, 153, 255, 255]),
        ([0, 510], [0, 48, 128, 138, 158, 168, 248, 255]),
        ("0,510", [0, 48, 128, 138, 158, 168, 248, 255]),
        ("all_tissues", [0, 60, 124, 132, 148, 156, 220, 255]),
    ],
)
def test_a_window_gives_each_hounsfield_value_its_grey_however_it_is_stored(window, levels):
    Image.fromarray(UNITS.astype(np.float32)).save("a.tif")
    offset = write("a.dcm", (UNITS + 1024).astype("u2"), **CT, WindowCenter=-600, WindowWidth=1500)
    signed = write("b.dcm", UNITS.astype("i2"), bits=16, Modality="CT")
    for file in (offset, signed, Path("a.tif")):
        assert seen(file, Scaling(window=window)).ravel().tolist() == levels


@pytest.mark.parametrize("window", ["lungs", [40], [40, 0], 40, [40, "nan"]])
def test_a_bad_window_is_refused(window):
    with pytest.raises(UserError, match="window"):
        validate({"window": window}, Decoding)


def ct_set(*headers):
    for number, header in enumerate(headers):
        values = np.rint(1024 + 80 * tissue(32, number)).astype("u2")
        values[0, 0] = 1024 + 60
        write(f"src/{'ab'[number % 2]}/{number}.dcm", values, **CT, **header)


def test_all_ct_of_a_set_gets_its_commonest_window(fetched):
    brain, bone = {"WindowCenter": 40, "WindowWidth": 80}, {"WindowCenter": 400, "WindowWidth": 1800}
    ct_set(bone, brain, brain, {})
    result = fetched()
    assert result.images[:, 0, 0, 0].tolist() == [191] * 4
    assert "so all got [40, 80]" in result.problems
    assert result.audit["scaling"]["ct_window"] == [40, 80]
    result = fetched(window="soft_tissue")
    assert result.images[:, 0, 0, 0].tolist() == [140] * 4
    assert "window" not in result.problems


def test_a_window_is_never_ignored_in_silence(fetched, files):
    files("a/x.png", "b/y.png")
    with pytest.raises(UserError, match="applies to none of the images"):
        fetched(window="lung")
    ct_set({}, {})
    assert "data.window does not apply to 2 images: a/x.png, b/y.png" in fetched(window="lung").problems
    assert "scaled in different ways" in fetched().problems


@pytest.mark.parametrize("value", [-30_000, 1_500, 60_000])
@pytest.mark.parametrize("side", [1, 4, 10])
def test_a_hot_or_cold_spot_leaves_the_tissue_as_it_was(value, side):
    spotted = 400 * tissue()
    spotted[:side, :side] = value
    assert np.abs(stretched(spotted) - 255 * tissue())[side:].max() <= 8


@pytest.mark.parametrize(("noise", "sign"), [(0, 1), (10, 1), (10, -1)])
@pytest.mark.parametrize("side", [64, 512])
def test_a_small_object_keeps_its_contrast_in_any_background(noise, sign, side):
    values = noise * np.hypot(*np.random.default_rng(0).normal(size=(2, side, side)))
    values[8:24, 8:24] += 1000 * tissue(16)
    values[0, 0] = 60_000
    expected = 255 * (tissue(16) if sign > 0 else 1 - tissue(16))
    assert np.median(np.abs(stretched(sign * values)[8:24, 8:24] - expected)) <= 8


def test_brightness_never_jumps_as_a_spot_grows_brighter():
    values, means = 400 * tissue(), []
    for level in np.geomspace(100, 70_000, 400):
        values[:6, :6] = level
        means.append(stretched(values)[6:].mean())
    assert np.abs(np.diff(means)).max() < 5


@pytest.mark.parametrize(
    ("padding", "tags"),
    [
        ([-2000] * 2, {"PixelPaddingValue": -2000}),
        ([-3000, -2000], {"PixelPaddingValue": -2000, "PixelPaddingRangeLimit": -3000}),
        ([30_000] * 2, {"PixelPaddingValue": 30_000}),
        ([-32_768] * 2, {}),
    ],
)
def test_padding_is_black_and_takes_no_grey_levels(padding, tags):
    values = np.vstack([LEVELS + 100, np.resize(padding, (24, 16))]).astype("i2")
    expected = np.vstack([LEVELS, np.zeros((24, 16))])
    assert np.array_equal(seen(write("a.dcm", values, bits=16, Modality="MR", **tags)), expected)
    assert np.array_equal(seen(np.where(np.isin(values, padding), np.nan, values)), expected)


def test_deep_colour_keeps_its_hue_and_ignores_a_hot_pixel():
    values = (1000 + 3000 * tissue()[..., None]) * [1, 0.5, 0.25]
    values[0, 0] = 65_535
    expected = (1000 + 3000 * tissue()[..., None]) * [1, 0.5, 0.25] * 255 / 4000
    assert np.abs(seen(values.astype("u2")) - expected)[1:].max() <= 8


MASKS = {
    "8.png": lambda mask, name: Image.fromarray(mask).save(name),
    "16.png": lambda mask, name: Image.fromarray(mask.astype("u2")).save(name),
    "labels.png": lambda mask, name: Image.fromarray(mask * np.resize([1, 60_000], mask.shape).astype("u2")).save(name),
    "soft.tif": lambda mask, name: Image.fromarray((0.1 + 0.8 * mask).astype("f4")).save(name),
    "12.dcm": lambda mask, name: write(name, mask.astype("u2")),
    "ct-header.dcm": lambda mask, name: write(name, mask.astype("u2"), **CT, WindowCenter=40, WindowWidth=400),
}


@pytest.mark.parametrize("name", MASKS)
def test_a_small_mask_survives_in_any_type(name):
    mask = np.zeros((64, 64), np.uint8)
    mask[5, 7:9] = 1
    MASKS[name](mask, name)
    assert np.array_equal(decode_mask(Path(name), open_image(mask, 64), 64, "stretch")[..., 0], mask)


def test_a_tiny_mark_on_a_large_flat_image_stays_visible():
    values = np.zeros((1024, 1024), "u2")
    values[101, 101] = 1
    assert np.array_equal(seen(values), 255 * values)
    assert np.array_equal(seen(1 - values), 255 * (1 - values))


OLD_CHECKSUMS = [
    2753584608, 1323907672, 1323907672, 2753584608, 1874179862, 2753584608, 2753584608, 2582751125,
    2753584608, 2753584608, 2753584608, 2753584608, 2753584608, 3952982270, 2753584608, 2753584608,
    2635948605, 1543643044, 1543643044, 1323907672, 2753584608
]  # fmt: skip


def old_inputs():
    arrays = [LEVELS, LEVELS + 1, TWELVE + 1, LEVELS / 255, LEVELS / 250, LEVELS - 9.0, LEVELS * 999.0, LEVELS > 9]
    forms = [FORMS[name] for name in ("signed", "VOI table", "palette", "deep RGB", "modality table", "enhanced CT")]
    forms += [FORMS[name] for name in ("MONOCHROME1 and window", "negative slope", "MR with a stale window")]
    forms += [(TWELVE // 3, {}), (TWELVE // 3, CT), (TWELVE + 1, {"bits": 16}), (LEVELS.astype("i2") - 1, {})]
    return arrays + [write(f"{number}.dcm", values, **options) for number, (values, options) in enumerate(forms)]


def test_the_rule_of_older_models_gives_the_pixels_of_release_0_2_0():
    """The checksums are of what that release's `stored` returns."""
    assert [zlib.crc32(stored(pixels, 16, scaling=BIT_DEPTH).tobytes()) for pixels in old_inputs()] == OLD_CHECKSUMS
