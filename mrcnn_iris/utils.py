"""matterport's `utils`: the base class of data sets."""

from mrcnn_iris.data.dataset import Dataset

__all__ = ["Dataset"]
