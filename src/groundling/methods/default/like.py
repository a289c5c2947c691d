"""Finding things like a few examples, with no training.

The examples take the place of a request's kind. The rest of it is answered as usual.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from groundling.backbones.encoder import Encoder
from groundling.backbones.regions import Regions
from groundling.backbones.tiles import view_around, worth_tiling
from groundling.backbones.views import FULL, SHORTEST_SIDE, Detail
from groundling.boxes import area, iou
from groundling.errors import GroundlingError
from groundling.language import Request
from groundling.media.photos import Photo, open_photo
from groundling.methods.default import choice, instances
from groundling.methods.default.answer import Answerer
from groundling.methods.default.candidates import VOTING_IOU, Candidates
from groundling.methods.default.colours import sample_colours
from groundling.methods.default.instances import SAME_THING_IOU
from groundling.methods.default.plan import WHOLE_PHOTO, Look
from groundling.methods.default.query import ANY_OBJECT, Query
from groundling.methods.default.ranker import DefaultRanker
from groundling.methods.default.verdicts import Shortlist, Verdict
from groundling.methods.default.weights import Cues, at, logits
from groundling.methods.ranking import sigmoid
from groundling.storage import StoredModel

# Logistic regression on the cues below, by `python benchmarks/by_example.py DATA --fit`.
WEIGHTS = {
    "bias": -5.81,
    "semantic": 0.93,
    "distinctive": 3.3,
    "appearance": 2.6,
    "votes": 1.2,
    "label": 3.02,
    "scene": 4.03,
    "size": 5.32,
    "colour": 4.0,
}
MAX_EXAMPLES = 100
SHRINKAGE = 0.03  # of the background's whole variance, added in each direction
SAME_SCENE = (0.9, 0.97)  # cosines of two photos' looks, from unrelated to one camera's
BACKGROUND_IOU = 0.3
CUT_OUT = 0.5  # the share of its photo from which an example is a cut-out
MOUNT_SIDE = 672
OTHER_COLOUR, OTHER_SIZE = 1.5, 1.5  # in the units of `sample_colours`, and in a side's log
CUT_OUT_BIAS = 1.5  # logits, since nothing in a real photo is very like a thing on a plain ground


class Example(NamedTuple):
    """What the backbones make of one boxed thing."""

    semantic: np.ndarray  # (D,)
    appearance: np.ndarray  # (E,)
    label: int | None  # the detector's class, if it saw one there
    side: float  # the root of its area, in long sides of its photo
    colour: np.ndarray  # (3,)
    background: Regions | None  # the other boxes of its photo


def open_examples(like: Iterable[Any]) -> list[tuple[Photo, np.ndarray]]:
    """A caller's photos and pixel boxes -> each photo with its box (4,) in shares."""
    try:
        pairs = [(photo, np.array(box, float).reshape(4)) for photo, box in like]
    except (TypeError, ValueError):
        raise GroundlingError("Give examples as like=[(photo, (x1, y1, x2, y2))].") from None
    if not 0 < len(pairs) <= MAX_EXAMPLES:
        raise GroundlingError(f"Give from 1 to {MAX_EXAMPLES} examples. With more, train --boxes.")
    examples = []
    for given, box in pairs:
        width, height = (photo := open_photo(given)).size
        inside = box.clip(0, photo.size * 2)
        if not (inside[2:] - inside[:2] >= 1).all():
            raise GroundlingError(
                f"The example {box.tolist()} is no box in its photo, which is {width}x{height}. "
                "A box is x1, y1, x2, y2 in pixels."
            )
        examples.append((photo, inside / (photo.size * 2)))
    return examples


def describe(encoder: Encoder, photo: Photo, box: np.ndarray) -> Example:
    """`box` (4,) is in shares. The candidates that lie on it stand in for it."""
    if is_cut_out := area(box) >= CUT_OUT:
        photo, box = _mounted(photo, box)
    regions = whole = encoder.regions(photo)
    if iou(box[None], whole.boxes).max() < SAME_THING_IOU:
        regions = (
            Candidates(encoder, photo, None, [view_around(box, photo.size)]).regions
            if worth_tiling(photo)
            else encoder.regions(photo, given=box[None])
        )
    regions = regions.widened()
    (overlaps,) = iou(box[None], regions.boxes)
    # Many patches give nearly the same box, and only those that see an object there describe it.
    any_object = encoder.semantic_text([ANY_OBJECT], keep=True)
    objectness = encoder.semantic.compare(regions.arrays(), any_object)[:, 0].astype(float)
    seeing = np.exp(objectness + 8 * overlaps) * (overlaps >= 0.7 * overlaps.max())
    fitting = np.exp(20 * overlaps)
    detected = overlaps * regions.confidence
    background = whole[iou(box[None], whole.boxes)[0] < BACKGROUND_IOU].widened()
    return Example(
        _unit(seeing / seeing.sum() @ regions.semantic),
        _unit(fitting @ regions.appearance),
        int(regions.label[detected.argmax()]) if detected.max() > 0.5 else None,
        float(_sides(box, photo)),
        _colours(box[None], photo)[0],
        None if is_cut_out or len(background) < 2 else background,
    )


def likeness_cues(photo: Photo, regions: Regions, example: Example) -> Cues:
    """Cues (N,) for whether each of a photo's regions is a thing like the example."""
    background = example.background or regions

    def cosines(part: str) -> np.ndarray:
        """About the mean of both photos, since all the boxes of one field are much alike."""
        centre = (getattr(regions, part).mean(axis=0) + getattr(background, part).mean(axis=0)) / 2
        return _unit(getattr(regions, part) - centre) @ _unit(getattr(example, part) - centre)

    # Exemplar LDA: the direction that best tells the example, at 1, from its background, at 0.
    covariance = np.cov(background.semantic, rowvar=False, dtype=np.float32)
    covariance[np.diag_indices_from(covariance)] += SHRINKAGE * covariance.trace() + 1e-9
    offset = example.semantic - background.semantic.mean(axis=0)
    direction = np.linalg.solve(covariance, offset)
    centred = regions.semantic - regions.semantic.mean(axis=0)

    # Size and colour say much under one microscope, and little between two everyday photos.
    looks = [_unit(each.appearance.mean(axis=0)) for each in (regions, background)]
    is_same_scene = np.interp(looks[0] @ looks[1], SAME_SCENE, (0, 1)) * bool(example.background)
    misfit = np.abs(np.log(_sides(regions.boxes, photo) / example.side))
    tint = np.linalg.norm(_colours(regions.boxes, photo) - example.colour, axis=1)
    ones = np.ones(len(regions))
    is_labelled = (regions.label == example.label) & (regions.label >= 0)
    return {
        "bias": ones,
        "semantic": cosines("semantic"),
        "distinctive": centred @ direction / (offset @ direction + 1e-9),
        "appearance": cosines("appearance"),
        "votes": np.log((iou(regions.boxes, regions.boxes) > VOTING_IOU).sum(axis=1).clip(1, 8)),
        "label": is_labelled * regions.confidence**2,
        "scene": is_same_scene * ones,
        "size": is_same_scene * -misfit.clip(max=OTHER_SIZE),
        "colour": is_same_scene * (np.exp(-tint / OTHER_COLOUR) - 1),
    }


@dataclass
class ExampleAnswerer(Answerer):
    evidence: np.ndarray  # (N,) logits, that each candidate is like an example

    def _find_kind(self, request: Request, query: Query, is_target: bool) -> Shortlist:
        if not is_target:
            return super()._find_kind(request, query, is_target)
        candidates, evidence = self.candidates, self.evidence
        if candidates.are_given:
            ids = np.flatnonzero(candidates.regions.choosable)
            things = instances.each_by_itself(boxes := candidates.boxes[ids])
        else:
            ids = instances.shortlist(candidates.boxes, evidence, instances.MAX_INSTANCES)
            is_labelled = candidates.regions.confidence[ids] > 0.9
            things = instances.find_instances(candidates.boxes[ids], evidence[ids], is_labelled)
            boxes = instances.voted(candidates.boxes, -np.logaddexp(0, -evidence), ids)
        chances = sigmoid(evidence[ids])
        # The most alike is meant, unless the text says where. Then any that is alike enough may be.
        likeness = evidence.clip(max=2) if request.places else 4 * evidence
        prominence = choice.prominence_cues(candidates, request, sigmoid(evidence))
        cues = {"choice.kind": likeness} | prominence
        verdict = Verdict("like the example", chances)
        return Shortlist(query, ids, boxes, things, [verdict], chances, at(cues, ids))


class ExampleRanker(DefaultRanker):
    """Answers every request with things like the examples: a photo and a box (4,) in shares."""

    def __init__(
        self,
        stored: StoredModel,
        encoder: Encoder,
        effort: str,
        examples: Sequence[tuple[Photo, np.ndarray]],
    ) -> None:
        super().__init__(stored, encoder, effort)
        self.examples = [describe(encoder, photo, box) for photo, box in examples]

    def answerer(
        self, photo: Photo, given: np.ndarray | None = None, look: Look = WHOLE_PHOTO
    ) -> Answerer:
        usual = super().answerer(photo, given, look)
        regions = usual.candidates.regions
        each = [
            logits(likeness_cues(photo, regions, example), WEIGHTS)
            + (0 if example.background else CUT_OUT_BIAS)
            for example in self.examples
        ]
        return ExampleAnswerer(**vars(usual), evidence=np.max(each, axis=0))

    def details(self, request: Request) -> list[Detail]:
        return [FULL]  # as the examples were seen


def _mounted(photo: Photo, box: np.ndarray) -> tuple[Photo, np.ndarray]:
    """A cut-out on a plain square, since a detector hardly sees a thing that fills its picture."""
    pixels = ImageOps.contain(photo.pixels(MOUNT_SIDE), (MOUNT_SIDE // 3,) * 2)
    values = np.asarray(pixels)
    edge = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    mount = Image.new("RGB", (MOUNT_SIDE,) * 2, tuple(np.median(edge, axis=0).astype(int).tolist()))
    mount.paste(pixels, (corner := MOUNT_SIDE // 3, corner))
    return open_photo(mount), (corner + box * (pixels.size * 2)) / MOUNT_SIDE


def _sides(boxes: np.ndarray, photo: Photo) -> np.ndarray:
    return np.sqrt(area(boxes).clip(1e-8) * min(photo.size) / max(photo.size))


def _colours(boxes: np.ndarray, photo: Photo) -> np.ndarray:
    return sample_colours(np.asarray(photo.pixels(SHORTEST_SIDE)), boxes).mean(axis=(1, 2))


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / lengths.clip(1e-9)).astype(np.float32)
