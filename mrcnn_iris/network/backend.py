"""TensorFlow and Keras, imported without their start-up notices."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import tensorflow as tf
from keras import ops

__all__ = ["keras", "ops", "tf"]
