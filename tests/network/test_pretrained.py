import logging
from string import ascii_lowercase

import h5py
import numpy as np
import pytest

from mrcnn_iris.config import Config, PaperConfig
from mrcnn_iris.errors import WeightsError
from mrcnn_iris.network import pretrained
from mrcnn_iris.network.graph import IrisNetwork
from mrcnn_iris.network.heads import OUTPUT_LAYERS
from mrcnn_iris.network.surroundings import PREFIX


def coco_layout():
    """The kernel shape of each layer of matterport's mask_rcnn_coco.h5, and the width of each batch norm."""
    kernels, norms, channels = {"conv1": (7, 7, 3, 64)}, {"bn_conv1": 64}, 64
    for stage, depth in zip((2, 3, 4, 5), (3, 4, 23, 3), strict=True):
        width = 2 ** (stage + 4)
        for block in ascii_lowercase[:depth]:
            parts = {
                "2a": (1, 1, channels, width),
                "2b": (3, 3, width, width),
                "2c": (1, 1, width, 4 * width),
            }
            for part, shape in (parts | ({"1": (1, 1, channels, 4 * width)} if block == "a" else {})).items():
                kernels[f"res{stage}{block}_branch{part}"] = shape
                norms[f"bn{stage}{block}_branch{part}"] = shape[-1]
            channels = 4 * width
        kernels |= {f"fpn_c{stage}p{stage}": (1, 1, channels, 256), f"fpn_p{stage}": (3, 3, 256, 256)}
    kernels |= {
        "rpn_conv_shared": (3, 3, 256, 512),
        "rpn_class_raw": (1, 1, 512, 6),
        "rpn_bbox_pred": (1, 1, 512, 12),
    }
    kernels |= {"mrcnn_class_conv1": (7, 7, 256, 1024), "mrcnn_class_conv2": (1, 1, 1024, 1024)}
    kernels |= {"mrcnn_class_logits": (1024, 81), "mrcnn_bbox_fc": (1024, 324)}
    kernels |= {f"mrcnn_mask_conv{n}": (3, 3, 256, 256) for n in range(1, 5)}
    kernels |= {"mrcnn_mask_deconv": (2, 2, 256, 256), "mrcnn_mask": (1, 1, 256, 81)}
    norms |= {"mrcnn_class_bn1": 1024, "mrcnn_class_bn2": 1024} | {
        f"mrcnn_mask_bn{n}": 256 for n in range(1, 5)
    }
    return kernels, norms


@pytest.mark.slow
def test_coco_weights_fill_all_but_the_five_output_layers(tmp_path, monkeypatch, caplog):
    kernels, norms = coco_layout()
    shapes = {name: {"kernel": shape, "bias": shape[-1:]} for name, shape in kernels.items()}
    shapes |= {
        name: dict.fromkeys(("gamma", "beta", "moving_mean", "moving_variance"), (width,))
        for name, width in norms.items()
    }
    assert len(shapes) == 235
    with h5py.File(tmp_path / "mask_rcnn_coco.h5", "w") as file:
        for number, (name, weights) in enumerate(shapes.items()):
            group = "rpn_model" if name.startswith("rpn") else name
            for weight, shape in weights.items():
                file.create_dataset(f"{group}/{name}/{weight}:0", shape, "f4", fillvalue=number)
    monkeypatch.setenv("MRCNN_IRIS_CACHE", str(tmp_path))
    network = IrisNetwork(PaperConfig())
    with caplog.at_level(logging.INFO, "mrcnn_iris"):
        pretrained.load_coco(network)

    layers = network.named_layers()
    assert layers.keys() == shapes.keys()
    for number, name in enumerate(shapes):
        loaded = all((weight.numpy() == number).all() for weight in layers[name].weights)
        assert loaded == (name not in OUTPUT_LAYERS)
    assert "Loaded 230 layers" in caplog.text
    assert all(name in caplog.text for name in OUTPUT_LAYERS)


def test_offline_errors_say_which_file_to_put_where(tmp_path, monkeypatch):
    def offline(*args, **options):
        raise OSError("no network")

    monkeypatch.setenv("MRCNN_IRIS_CACHE", str(tmp_path))
    monkeypatch.setattr("urllib.request.urlopen", offline)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    network = IrisNetwork(Config())
    with pytest.raises(WeightsError) as coco:
        pretrained.load_coco(network)
    assert pretrained.COCO_URL in str(coco.value)
    assert str(tmp_path / "mask_rcnn_coco.h5") in str(coco.value)
    with pytest.raises(WeightsError, match=r"model\.safetensors: save it as .*mobilenetv4.*\.safetensors"):
        pretrained.load_backbone(network, "imagenet")


def test_imagenet_starts_both_backbones_and_nothing_else(monkeypatch):
    network = IrisNetwork(Config())
    before = {name: layer.get_weights()[0] for name, layer in network.named_layers().items()}
    fetched = {
        layer.name: {weight.name: np.full(weight.shape, 0.5, np.float32) for weight in layer.weights}
        for layer in network.backbone.layers
        if layer.weights
    }
    monkeypatch.setattr(pretrained, "_fetch", lambda source, config: fetched)
    pretrained.load_backbone(network, "imagenet")
    changed = {
        n for n, layer in network.named_layers().items() if (layer.get_weights()[0] != before[n]).any()
    }
    assert changed == {*fetched, *(PREFIX + name for name in fetched if not name.startswith("blocks_3"))}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "backbone"), [("imagenet", "mobilenetv4"), ("imagenet", "resnet50"), ("detr", "resnet50")]
)
def test_converted_backbones_give_their_sources_outputs(source, backbone):
    torch, timm = pytest.importorskip("torch"), pytest.importorskip("timm")
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    name = pretrained.BACKBONE_MODELS[source, backbone]
    original = timm.create_model("resnet50" if backbone == "resnet50" else "mobilenetv4_conv_small").eval()
    tensors = load_file(hf_hub_download(name, "model.safetensors"))
    tensors = {
        key.removeprefix("model.backbone.conv_encoder.model."): value for key, value in tensors.items()
    }
    assert all(key.startswith("fc.") for key in original.load_state_dict(tensors, strict=False).missing_keys)
    mean, spread = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
    image = np.random.default_rng(0).integers(0, 256, (1, 96, 128, 3), np.uint8)
    with torch.no_grad():
        x = torch.from_numpy((image / np.float32(255) - mean) / spread).permute(0, 3, 1, 2)
        if backbone == "resnet50":
            expected = original.forward_features(x)
        else:
            expected = original.blocks[:4](original.bn1(original.conv_stem(x)))

    network = IrisNetwork(Config(BACKBONE=backbone, RESNET_VARIANT="torchvision", MEAN_PIXEL=255 * mean))
    pretrained.load_backbone(network, source)
    ours = network.backbone(network.normalize(image))[-1]
    np.testing.assert_allclose(ours, expected.permute(0, 2, 3, 1), atol=1e-3 * float(expected.abs().max()))
