import numpy as np
import pytest
import torch

from synthtrial.core.errors import UserError
from synthtrial.nets.backbones import Backbone, check_name
from synthtrial.nets.inference import layer_means, load_encoder
from synthtrial.nets.params import Encoder


@pytest.mark.parametrize(
    ("name", "width"),
    [
        ("torchvision:squeezenet1_1", 512),
        ("torchvision:resnet18", 512),
        pytest.param("torchvision:googlenet", 1024, marks=pytest.mark.filterwarnings("ignore::FutureWarning")),
        ("legacy_xception", 2048),
        ("dpn68", 832),
        ("test_vit", 64),
    ],
)
def test_a_backbone_gives_its_published_width_for_grey_and_colour(name, width):
    backbone = Backbone(f"random:{name}", 64).train()
    assert backbone.width == width
    for channels in (1, 3):
        assert backbone(torch.rand(2, channels, 40, 40)).shape == (2, width)


def test_a_misspelled_name_gets_the_nearest():
    with pytest.raises(UserError, match="did you mean 'torchvision:alexnet'"):
        check_name("torchvision:alexnett")


def test_alexnets_descriptor_is_the_mean_of_each_of_its_five_convolutions():
    backbone = load_encoder(Encoder(backbone="random:torchvision:alexnet"), 128)
    images = np.random.default_rng(0).integers(256, size=(2, 128, 128, 3), dtype=np.uint8)
    prepared = backbone.prepare(torch.tensor(images).permute(0, 3, 1, 2).to(backbone.mean) / 255)
    # The paper's first, fourth, seventh, ninth and eleventh layers.
    expected = torch.cat([backbone.body.features[:layer](prepared).mean((2, 3)) for layer in (1, 4, 7, 9, 11)], 1)
    assert expected.shape[1] == 64 + 192 + 384 + 256 + 256
    assert np.allclose(layer_means(backbone, images), expected.cpu(), atol=0.01)
