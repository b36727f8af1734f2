"""Iris segmentation and recognition with Iris R-CNN."""
