"""The rough mask estimators of Li and Savvides. Each maps a grey strip to bool, true for usable iris."""

from mrcnn_iris.recognition.rough_masks.flda import Flda, flda_mask
from mrcnn_iris.recognition.rough_masks.rule import rule_mask
from mrcnn_iris.recognition.rough_masks.snake import snake_mask

__all__ = ["ESTIMATORS", "Flda", "flda_mask", "rule_mask", "snake_mask"]

ESTIMATORS = {"rule": rule_mask, "flda": flda_mask, "snake": snake_mask}
