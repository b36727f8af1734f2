import json

import numpy as np
import pytest
from PIL import Image

import mrcnn_iris
from mrcnn_iris import cli
from mrcnn_iris.cli import train
from mrcnn_iris.config import Config, PaperConfig
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.errors import TrainingError
from mrcnn_iris.model import SHIPPED_WEIGHTS, IrisRCNN
from mrcnn_iris.network.backend import keras
from mrcnn_iris.network.weights import read_weights
from mrcnn_iris.training.loop import rate_factor

SMALL = {"IMAGES_PER_GPU": 2, "CROPS_PER_GPU": 2, "VALIDATION_STEPS": 2}


@pytest.fixture(scope="module")
def eyes(tmp_path_factory):
    """30 .tiff images with iris-black .bmp masks, as NICE-II has them."""
    root = tmp_path_factory.mktemp("eyes")
    for number in range(30):
        folder = root / ("train" if number < 24 else "val")
        folder.mkdir(exist_ok=True)
        eye = render_eye(number, size=(160, 120))
        Image.fromarray(eye.image).save(folder / f"{number}.tiff")
        Image.fromarray(~eye.mask).convert("L").save(folder / f"{number}.bmp")
    return root


def test_fine_tune_resume_and_segment(eyes, tmp_path, capsys):
    common = ["--dataset", str(eyes), "--logs", str(tmp_path / "logs"), "--layers", "heads"]
    small = [f"{name}={value}" for name, value in SMALL.items()]
    assert train.main([*common, "--epochs", "1", "--steps", "2", "--set", *small]) == 0
    assert train.main([*common, "--weights", "last", "--epochs", "2"]) == 0

    (run,) = (tmp_path / "logs").iterdir()
    assert capsys.readouterr().out.split() == [str(run / "last.h5")] * 2
    assert (run / "best.h5").is_file()
    assert list(run.glob("events.out.tfevents.*"))
    last, shipped = read_weights(run / "last.h5"), read_weights(SHIPPED_WEIGHTS)
    assert last.progress.epoch == 2
    assert last.progress.best_score > 0.8
    assert last.progress.optimizer["muon.0.iteration"] == 4
    np.testing.assert_equal(last.layers["stem_conv"], shipped.layers["stem_conv"])
    assert (last.layers["fpn_p3"]["kernel"] != shipped.layers["fpn_p3"]["kernel"]).any()

    arguments = [
        str(eyes / "val" / "24.tiff"),
        "--weights",
        str(run / "last.h5"),
        "--out",
        str(tmp_path / "out"),
    ]
    assert cli.main(["segment", *arguments, "--no-report"]) == 0
    (iris,) = json.loads((tmp_path / "out" / "results.jsonl").read_text())["irises"]
    assert iris["iris"]["r"] == pytest.approx(render_eye(24, size=(160, 120)).circles[4], abs=2)


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(eyes, tmp_path):
    class Diverge(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs):
            bias = self.model.named_layers()["mrcnn_bbox_fc"].bias
            bias.assign(bias * np.nan)

    model = IrisRCNN("training", Config(STEPS_PER_EPOCH=1, **SMALL), tmp_path)
    with pytest.raises(TrainingError, match="matches no layer"):
        model.train(load_dataset(eyes, "val"), layers="head")
    with pytest.raises(TrainingError, match="no regular expression"):
        model.train(load_dataset(eyes, "val"), layers="(")
    with pytest.raises(TrainingError, match=r"epoch 2, not finite: .*mrcnn_bbox_loss.*last.h5 holds epoch 1"):
        model.train(load_dataset(eyes, "val"), None, 0.001, 3, "mrcnn_bbox_fc", custom_callbacks=[Diverge()])
    model.load_weights(model.find_last())
    assert model.epoch == 1
    assert model.train(load_dataset(eyes, "val"), epochs=1) == []


def test_schedules():
    paper, default = PaperConfig(STEPS_PER_EPOCH=10), Config(STEPS_PER_EPOCH=100)
    assert [rate_factor(paper, step, 60) for step in (0, 299, 300, 599)] == [1, 1, 0.1, 0.1]
    assert [rate_factor(default, step, 10) for step in (0, 200, 650)] == pytest.approx([0.02, 1, 0.5])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--weights", "last"], "holds no checkpoint"),
        (["--weights", "coco", "--config", "default"], "fit only --config paper"),
        (["--set", "EPOCH=3"], "did you mean EPOCHS"),
    ],
)
def test_bad_arguments_get_one_line(eyes, tmp_path, capsys, arguments, message):
    assert train.main(["--dataset", str(eyes), "--logs", str(tmp_path), *arguments]) == 2
    assert message in capsys.readouterr().err


def test_the_papers_heads_train_detect_and_export(eyes, tmp_path):
    narrow = {
        "TOP_DOWN_PYRAMID_SIZE": 16,
        "RPN_WIDTH": 16,
        "FPN_CLASSIF_FC_LAYERS_SIZE": 16,
        "MASK_WIDTH": 16,
    }
    few = {"TRAIN_ROIS_PER_IMAGE": 12, "POST_NMS_ROIS_TRAINING": 20, "POST_NMS_ROIS_INFERENCE": 5}
    config = PaperConfig(
        **{"BACKBONE": "mobilenetv4", "MEAN_PIXEL": None, "IMAGE_MIN_DIM": 96, "IMAGE_MAX_DIM": 128},
        **{"STEPS_PER_EPOCH": 15, "DETECTION_MIN_CONFIDENCE": 0.0, "LEARNING_RATE": 0.02, **narrow, **few},
    )
    model = IrisRCNN("training", config, tmp_path)
    first, second = model.train(load_dataset(eyes, "val"), epochs=2, layers="heads")
    assert second["loss"] < first["loss"]
    assert second["mrcnn_mask_loss"] < first["mrcnn_mask_loss"]

    assert cli.main(["export", model.find_last()]) == 0
    image = render_eye(24).image
    exported = mrcnn_iris.segment(image, model.log_dir / "last.onnx")
    assert exported[0].circles == pytest.approx(model.detect([image])[0]["circles"][0], abs=0.1)


@pytest.mark.slow
def test_the_papers_configuration_overfits_a_few_real_images(real_data, tmp_path):
    dataset = load_dataset(real_data / "iitd", "train")
    dataset.image_info = dataset.image_info[::300]
    dataset.prepare()
    # The layers are the paper's. The images are smaller and the RoIs fewer, to suit a CPU.
    config = PaperConfig(
        **{
            "BACKBONE": "resnet50",
            "RESNET_VARIANT": "torchvision",
            "IMAGE_MIN_DIM": 96,
            "IMAGE_MAX_DIM": 128,
        },
        **{"IMAGES_PER_GPU": 1, "TRAIN_ROIS_PER_IMAGE": 9, "POST_NMS_ROIS_TRAINING": 50},
        **{"POST_NMS_ROIS_INFERENCE": 20, "STEPS_PER_EPOCH": 50, "LEARNING_RATE": 0.003},
        LEARNING_RATE_DROP_EPOCH=3,
    )
    model = IrisRCNN("training", config, tmp_path)
    model.load_pretrained("detr")
    history = model.train(dataset, dataset, epochs=4, layers="heads")
    assert history[-1]["val_iris_iou"] > 0.85
    assert history[-1]["val_mask_iou"] > 0.75
