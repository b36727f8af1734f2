"""Refines masks across several templates of one eye (Li and Savvides, 2009)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mrcnn_iris.recognition.matching import MAX_ROTATION, match
from mrcnn_iris.recognition.template import Bank, Template


def refine(templates: Sequence[Template], max_rotation: float = MAX_ROTATION) -> list[Template]:
    """The paper's rule: a bit stays usable if, once aligned, every other template has it usable and equal.

    The codes are kept as they are. A single template comes back unchanged.
    """
    if len(templates) < 2:
        return list(templates)
    refined = []
    for own, shifts in zip(templates, match(templates, Bank.of(templates), max_rotation).shift, strict=True):
        others = (other.turned(-shift) for other, shift in zip(templates, shifts, strict=True))
        mask = np.all([other.mask & (other.code == own.code) for other in others], axis=0)
        refined.append(replace(own, mask=mask, refined=True))
    return refined


def vote(templates: Sequence[Template], max_rotation: float = MAX_ROTATION) -> Template:
    """One template by majority, at the rotation of the most typical one. Close votes are masked.

    Unlike `refine`, it fills in what one image hides from the others, and gains from every further image.
    """
    if len(templates) < 2:
        return templates[0]
    distance, shift = match(templates, Bank.of(templates), max_rotation)
    typical = int(distance.clip(max=0.5).sum(axis=1).argmin())
    signs = np.array([one.turned(-turn).signs for one, turn in zip(templates, shift[typical], strict=True)])
    lead, voters = signs.sum(axis=0), abs(signs).sum(axis=0)
    code = np.where(lead == 0, templates[typical].code, lead > 0)
    return replace(templates[typical], code=code, mask=(lead != 0) & (lead**2 >= voters), refined=True)
