"""TensorFlow and Keras, imported without their start-up notices."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# On some CPUs oneDNN takes a hundred times too long over a convolution of a single image.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import tensorflow as tf
from keras import ops

__all__ = ["keras", "ops", "tf"]
