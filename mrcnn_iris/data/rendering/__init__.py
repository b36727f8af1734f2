"""Procedural pictures: eyes with exact labels, and scenes that hold no eye."""

from mrcnn_iris.data.rendering.eye import RenderedEye, random_eye, render_eye
from mrcnn_iris.data.rendering.scenes import random_scene

__all__ = ["RenderedEye", "random_eye", "random_scene", "render_eye"]
