"""Installs the top-level `weights/` folder inside the package; the rest is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["mrcnn_iris*"]), "mrcnn_iris.weights"],
    package_dir={"mrcnn_iris.weights": "weights"},
    package_data={"": ["*.h5", "*.onnx", "*.json", "*.html", "py.typed"]},
)
