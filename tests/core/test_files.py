import os

import pytest

from synthtrial.core.files import create_images


@pytest.mark.skipif(not hasattr(os, "posix_fallocate"), reason="this system cannot reserve disk space")
def test_an_image_file_takes_its_disk_space_before_it_is_filled(tmp_path):
    images = create_images(file := tmp_path / "images.npy", (50, 64, 64, 3))
    assert 512 * file.stat().st_blocks >= images.nbytes
