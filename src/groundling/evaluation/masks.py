"""Compares masks with the true outlines."""

from dataclasses import replace

from groundling.evaluation.asking import photo_of, reading_case
from groundling.evaluation.outcomes import Outcome
from groundling.mask import Mask
from groundling.model import Model


def judge_mask(model: Model, outcome: Outcome) -> Outcome:
    """With its `mask_overlap`, if the truth has outlines. The mask of a wrong box counts too."""
    if not (outlines := outcome.target.polygons):
        return outcome
    if not len(outcome.boxes):
        return replace(outcome, mask_overlap=0.0)
    with reading_case():
        photo = photo_of(outcome.case, outcome.target)
    mask = model.segmenter.mask(photo, tuple(outcome.boxes[0]))
    overlaps = [mask.iou(Mask.from_polygons(each, mask.size)) for each in outlines]
    return replace(outcome, mask_overlap=max(overlaps))
