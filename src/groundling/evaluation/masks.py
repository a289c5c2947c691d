"""Masks, set against the truth's outlines."""

from dataclasses import replace

from groundling.datasets.frames import read_frames
from groundling.evaluation.asking import frame_numbers, reading_case
from groundling.evaluation.outcomes import Outcome
from groundling.mask import Mask
from groundling.media.clips import frames_by_index, is_clip
from groundling.media.photos import Photo
from groundling.model import Model


def judge_mask(model: Model, outcome: Outcome) -> Outcome:
    """With its `mask_overlap`, if the truth has outlines. The mask of a wrong box counts too."""
    if not (outlines := outcome.target.polygons):
        return outcome
    if not len(outcome.boxes):
        return replace(outcome, mask_overlap=0.0)
    mask = model.segmenter.mask(_photo_of(outcome), tuple(outcome.boxes[0]))
    overlaps = [mask.iou(Mask.from_polygons(each, mask.size)) for each in outlines]
    return replace(outcome, mask_overlap=max(overlaps))


def _photo_of(outcome: Outcome) -> Photo:
    source = outcome.case.example.source
    with reading_case():
        if is_clip(source.path):
            return frames_by_index(source.path, frame_numbers(source, [outcome.target]))[0].photo
        return read_frames(source, 1)[0].photo
