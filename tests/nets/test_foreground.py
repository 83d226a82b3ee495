import onnxruntime
import pytest
import torch

from synthtrial.export.selectors import OPSET
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.foreground import SPREADS, close_in, put_back
from synthtrial.nets.params import Encoder
from tests.tiny import NET

ALONG = (2 * torch.arange(96) + 1) / 96 - 1


def disc(x, y, radius):
    return (torch.hypot(ALONG[None] - x, ALONG[:, None] - y) < radius).float().expand(1, 3, -1, -1)


@pytest.mark.parametrize("shade", [0.4, -0.4])
def test_a_disc_is_centred_and_enlarged_whether_lighter_or_darker(shade):
    found = (close_in(0.5 + shade * disc(0.3, -0.2, 0.3)) - 0.5) / shade
    assert (found - disc(0, 0, 2 / SPREADS)).abs().mean() < 0.08


def test_a_blank_image_stays_whole_and_a_texture_nearly():
    images = torch.cat([torch.full((1, 3, 96, 96), 0.3), torch.rand(1, 3, 96, 96, generator=torch.manual_seed(0))])
    assert (put_back(torch.ones_like(images), images).mean((1, 2, 3)) > torch.tensor([0.999, 0.8])).all()


def test_a_map_goes_back_to_where_its_foreground_lies():
    images = torch.cat([disc(0.3, -0.2, 0.3), disc(-0.4, 0.1, 0.4)])
    assert (put_back(close_in(images), images) - images).abs().mean((1, 2, 3)).max() < 0.01


def test_a_saved_network_and_its_export_close_in_too(tmp_path):
    encoder, images = Encoder(backbone=NET, size=96, foreground=True), torch.cat([disc(0.3, 0, 0.3), disc(0, 0, 0.5)])
    body = Backbone.of(encoder)
    Classifier(body, body.width, [0, 1]).save(tmp_path / "weights", encoder)
    saved, prepared = Classifier.load(tmp_path / "weights")[0].backbone, (close_in(images) - body.mean) / body.std
    assert saved.prepare(images) == pytest.approx(prepared)
    saved.forward = saved.prepare
    program = torch.onnx.export(
        saved,
        (images,),
        input_names=["images"],
        dynamic_shapes=({0: torch.export.Dim("count")},),
        opset_version=OPSET,
        verbose=False,
    )
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    assert session.run(None, {"images": images[:1].numpy()})[0] == pytest.approx(prepared[:1].numpy(), abs=1e-2)
