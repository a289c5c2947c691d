"""A photo's candidate boxes, and what the backbones say of them for any text."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from groundling.backbones.encoder import Encoder
from groundling.backbones.pooling import patch_weights
from groundling.backbones.regions import join
from groundling.backbones.tiles import placed_in_photo
from groundling.backbones.views import CROP_SIDE, FULL, SHORTEST_SIDE, WHOLE, Detail, View
from groundling.boxes import centres, iou
from groundling.media.photos import Photo
from groundling.methods.default.colours import THROUGHOUT, colour_share
from groundling.methods.default.instances import VOTER_IOU, voted
from groundling.methods.default.query import ANY_OBJECT
from groundling.methods.ranking import sigmoid

BORROWING_COST = 6.0  # logits, for taking the word of a box that does not overlap at all
VOTING_IOU = 0.6
COLOUR_WEIGHT, COLOUR_FLOOR = 4.0, 0.05  # on the log of a box's share of a named colour
MAX_VOTES = 4.5
COSINE_SCALE = 100.0  # cosines are counted in hundredths, so that weights are near 1


class Candidates:
    """N boxes, as xyxy shares of the photo. A box's id is its index, whatever is asked.

    They come from the whole photo, and then from any closer `views` of it. With `given` (G, 4),
    the caller's own boxes come first, and only those may be answers.
    """

    def __init__(
        self,
        encoder: Encoder,
        photo: Photo,
        given: np.ndarray | None,
        views: Sequence[View] = (),
        detail: Detail = FULL,
    ) -> None:
        self._encoder, self._photo = encoder, photo
        self._views, self._detail = (WHOLE, *views), detail
        self.are_given = given is not None
        self.is_glance = not detail.semantic  # only the detector of fixed classes has looked
        self._has_detector = bool(encoder.labels and detail.detector)
        whole = encoder.regions(photo, given=given, detail=detail)
        tiles = encoder.regions_in(photo, views, detail)
        parts = [whole, *map(placed_in_photo, tiles, views)]
        self.regions = join(parts).widened()
        self._tiles = [tile[tile.confidence == 0].widened() for tile in tiles]
        self._view = np.repeat(np.arange(len(parts)), list(map(len, parts)))  # (N,); 0 is the whole
        self.boxes, self.is_close_up = self.regions.boxes, self._view > 0
        # The open-vocabulary detector scores only its own boxes. The others borrow from those.
        self._own = np.flatnonzero((self.regions.confidence == 0) | self.is_glance)
        self._overlaps = iou(self.boxes, self.boxes[self._own])  # (N, own)
        self._agree = (self._overlaps > VOTING_IOU).astype(np.float32)
        self._last: tuple[bytes, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.boxes)

    def logits(self, texts: np.ndarray) -> np.ndarray:
        """(T, D) -> (N, T), the open-vocabulary detector's."""
        own = self._own_logits(texts)
        logits = np.empty((len(self), len(texts)), np.float32)
        logits[self._own] = own
        for index in np.flatnonzero(self.regions.confidence > 0):
            cost = BORROWING_COST * (1 - self._overlaps[index, :, None])
            logits[index] = (own - cost).max(axis=0)
        return logits

    def median_logit(self, texts: np.ndarray) -> np.ndarray:
        """(T, D) -> (N, T), over the view that each box comes from."""
        whole = self._own_logits(texts)[self._view[self._own] == 0]
        tiles = [self._encoder.semantic.compare(tile.arrays(), texts) for tile in self._tiles]
        return np.array([np.median(logits, axis=0) for logits in (whole, *tiles)])[self._view]

    def votes(self, texts: np.ndarray) -> np.ndarray:
        """(T, D) -> (N, T), the log of how many boxes as good as each one lie on the same thing."""
        own, each = (np.exp(x.clip(-60, 20)) for x in (self._own_logits(texts), self.logits(texts)))
        return np.log((self._agree @ own / each + 0.1).clip(max=MAX_VOTES))

    def labelled(self, classes: np.ndarray) -> np.ndarray:
        """(T, C + 1) -> (N, T), how sure the detector of fixed classes is that each is of one."""
        return classes.T[self.regions.label] * self.regions.confidence[:, None] ** 2

    def similarities(self, texts: np.ndarray) -> np.ndarray:
        """(T, E) -> (N, T), how much each box looks like each text."""
        return COSINE_SCALE * self._encoder.appearance.compare(self.regions.arrays(), texts)

    def peak_similarities(self, texts: np.ndarray) -> np.ndarray:
        """(T, E) -> (N, T), a soft maximum over each box's patches.

        "Red tie" is true of a few of a man's patches, and their mean hides it.
        """
        peaks = []
        for patches, weights in self._patches:
            odds = np.exp(COSINE_SCALE * (patches @ texts.T), dtype=float)
            peaks.append(np.log(weights @ odds))
        return np.concatenate(peaks)

    def crop_similarities(
        self, ids: np.ndarray, text: np.ndarray, side: int = CROP_SIDE
    ) -> np.ndarray:
        """(K,), (E,) -> (K,) the same for boxes that are cut out. Each costs a backbone's pass."""
        crops = self._encoder.crops(self._photo, self.boxes[ids], side).astype(np.float32)
        return COSINE_SCALE * (crops @ text)

    def distances(self, boxes: np.ndarray, landmark: np.ndarray) -> np.ndarray:
        """(K, 4), (4,) -> (K,) in long sides of the photo, between edges and between centres."""
        gaps = np.maximum(boxes[:, :2] - landmark[2:], landmark[:2] - boxes[:, 2:]).clip(0)
        offsets = np.stack([gaps, centres(boxes) - centres(landmark)]) * self._photo.size
        return np.linalg.norm(offsets, axis=2).mean(axis=0) / max(self._photo.size)

    @cached_property
    def pixels(self) -> np.ndarray:
        """(H, W, 3), perhaps at a reduced size."""
        return np.asarray(self._photo.pixels(SHORTEST_SIDE))

    @cached_property
    def detected(self) -> np.ndarray:
        """(N,) from 0 to 1: how sure a detector is that each box is a whole object of any kind."""
        if self._has_detector or self.are_given:
            return self.regions.confidence**2
        return sigmoid(self.regions.objectness - np.quantile(self.regions.objectness, 0.9))

    @property
    def agreement(self) -> np.ndarray:
        """(N,) about how many of the open-vocabulary detector's boxes are the same as each."""
        return np.square(np.square(self._overlaps)).sum(axis=1)

    @cached_property
    def object_logits(self) -> np.ndarray:
        """(N,) the open-vocabulary detector's, for an object of any kind."""
        return self.logits(self._encoder.semantic_text([ANY_OBJECT], keep=True))[:, 0]

    @cached_property
    def thingness(self) -> np.ndarray:
        """(N,) A whole thing looks like an object, stands out, and lies inside the frame."""
        logits = self.object_logits.copy()
        for embeddings in self.regions.semantic, self.regions.appearance:
            away = embeddings - embeddings.mean(axis=0)
            logits += 0.4 * np.log(np.einsum("nd,nd->n", away, away) + 1e-6)
        logits -= 0.4 * (np.abs(self.boxes - [0, 0, 1, 1]) < 0.01).sum(axis=1)
        logits += 0.3 * np.log(self.agreement + 1e-3)
        return logits - np.median(logits)

    def refined(self, ids: np.ndarray, text: np.ndarray, colours: Sequence[str]) -> np.ndarray:
        """(K, 4) after box voting: each moves halfway to the mean of those on the same thing.

        Where the thing's `colours` are named, boxes that have them throughout count for more. That
        keeps the face out of "the red helmet". The detector of fixed classes needs no such help.
        """
        boxes = self.boxes[ids]
        if self.are_given:
            return boxes
        logits = np.full(len(self), -np.inf)  # a box that only borrows its logit has no vote
        logits[self._own] = self._own_logits(text)[:, 0]
        refined = (boxes + voted(self.boxes, logits, ids, VOTING_IOU)) / 2
        if not colours or self.is_glance:
            return refined
        near = self._own[(self._overlaps[ids] > VOTER_IOU).any(axis=0)]
        shares = colour_share(self.pixels, self.boxes[near], colours, THROUGHOUT)
        logits[near] += COLOUR_WEIGHT * np.log(shares + COLOUR_FLOOR)
        is_detected = self.regions.confidence[ids, None] > 0
        return np.where(is_detected, refined, voted(self.boxes, logits, ids))

    @cached_property
    def _patches(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each view, its patches' embeddings (P, E) and their weights (n, P) in its boxes."""
        found = []
        for index, view in enumerate(self._views):
            patches = self._encoder.patches(self._photo, view, self._detail)
            start, end = np.tile(view[:2], 2), np.tile(view[2:], 2)
            boxes = (self.boxes[self._view == index] - start) / (end - start)
            weights = patch_weights(boxes.clip(0, 1), *patches.shape[:2])
            found.append((np.concatenate(patches, dtype=np.float32), weights))
        return found

    def _own_logits(self, texts: np.ndarray) -> np.ndarray:
        """Several cues in a row ask about the same texts, so the last answer is kept."""
        if not self._last or self._last[0] != texts.tobytes():
            logits = self._encoder.semantic.compare(self.regions.arrays(), texts)[self._own]
            self._last = texts.tobytes(), logits
        return self._last[1]
