"""An encoder and its calibration as one HDF5 file, which holds data and a graph but no code."""

import dataclasses
import io
import json
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np

from mrcnn_iris.errors import WeightsError
from mrcnn_iris.files import WEIGHTS_DIR, StrPath, atomic_write
from mrcnn_iris.recognition.encoders import Encoder, FeatNet, LogGabor
from mrcnn_iris.recognition.thresholds import Calibration, Tail

FORMAT_VERSION = 1
SHIPPED = {FeatNet.name: WEIGHTS_DIR / "featnet.h5", LogGabor.name: WEIGHTS_DIR / "log_gabor.h5"}

EncoderSource = Encoder | StrPath | None
"""An encoder, the name of a shipped one, a file, or None for the default."""


def load_encoder(source: EncoderSource = None) -> Encoder:
    """The encoder that a source names. A file is read once."""
    if isinstance(source, Encoder):
        return source
    source = FeatNet.name if source is None else source
    path = SHIPPED.get(str(source).lower().replace("_", "-"), Path(source))
    if not path.is_file():
        raise WeightsError(f"{source}: expected {' or '.join(SHIPPED)}, or an encoder file")
    return _read(path.resolve(), path.stat().st_mtime_ns)


def save_encoder(encoder: Encoder, path: StrPath) -> None:
    with atomic_write(path) as scratch:
        scratch.write_bytes(encoder_to_bytes(encoder))


def encoder_to_bytes(encoder: Encoder) -> bytes:
    with io.BytesIO() as buffer:
        with h5py.File(buffer, "w") as file:
            file.attrs.update(
                format_version=FORMAT_VERSION, encoder=encoder.name, fingerprint=encoder.fingerprint
            )
            if encoder.calibration:
                file.attrs["calibration"] = json.dumps(dataclasses.asdict(encoder.calibration))
            if isinstance(encoder, FeatNet):
                file.attrs["architecture"] = encoder.architecture
                file["graph"] = np.frombuffer(encoder.graph, np.uint8)
                if encoder.parameters is not None:
                    file["parameters"] = encoder.parameters
        return buffer.getvalue()


def encoder_from_bytes(data: bytes, origin: StrPath) -> Encoder:
    """The inverse of `encoder_to_bytes`. `origin` is what to call the data in a message."""
    try:
        with h5py.File(io.BytesIO(data)) as file:
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise WeightsError(f"{origin}: encoder format version {version} needs a newer mrcnn_iris")
            encoder = _decode(file)
            if encoder.fingerprint != file.attrs["fingerprint"] or len(encoder.shape) != 3:
                raise ValueError("the graph has changed")
            return encoder
    except WeightsError:
        raise
    except Exception as error:  # Neither h5py's errors nor ONNX Runtime's share a base.
        raise WeightsError(
            f"{origin}: damaged, or not an encoder from `train-encoder` or `calibrate`"
        ) from error


def _decode(file: h5py.File) -> Encoder:
    calibration = None
    if "calibration" in file.attrs:
        tails = json.loads(file.attrs["calibration"])
        calibration = Calibration(**{name: Tail(**tail) for name, tail in tails.items()})
    if file.attrs["encoder"] == LogGabor.name:
        return LogGabor(calibration=calibration)
    return FeatNet(
        architecture=file.attrs["architecture"],
        graph=file["graph"][()].tobytes(),
        parameters=file["parameters"][()] if "parameters" in file else None,
        calibration=calibration,
    )


@lru_cache(maxsize=4)
def _read(path: Path, modified: int) -> Encoder:
    return encoder_from_bytes(path.read_bytes(), path)
