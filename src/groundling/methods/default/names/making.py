"""Photos and their supervision into `Bags`, and a classifier on those back into model weights."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.tiles import tile_views, worth_tiling
from groundling.boxes import Box, iou
from groundling.cancellation import raise_if_cancelled
from groundling.classes import are_rivals, class_request
from groundling.media.photos import Photo
from groundling.methods.default import learned
from groundling.methods.default.candidates import COSINE_SCALE, Candidates
from groundling.methods.default.kinds import kind_cues
from groundling.methods.default.names.bags import SIZE_FEATURE, UNBOUNDED, Bags
from groundling.methods.default.query import Embeddings
from groundling.methods.default.ranker import DefaultRanker
from groundling.methods.default.weights import logits
from groundling.progress import track
from groundling.supervision import SupervisedPhoto, Supervision

BOXES = 256  # of a photo: three quarters are its likeliest, and the others a spread of the rest
COMPONENTS, PCA_PHOTOS = 256, 64
HINT = 1.0  # logits for each hundredth of a cosine: in a strange field, looks say more than names
NEARLY_ALWAYS = 2 / 3  # when more photos than this mention a name, the others only fail to
# A feature's scale sets how freely the penalty lets a classifier use it.
SIZE_SCALE, CONFIDENCE_SCALE, THING_SCALE = 0.4, 0.1, 0.1
PRIOR_LOOK, PRIOR_THING = 0.15, 0.4  # the shares of those cues that a learned name keeps
SIZE, CONFIDENCE = 6, 7  # columns of the geometry in `learned.box_features`


class BagMaker:
    """For some names, starting from what `ranker` makes of them."""

    def __init__(self, ranker: DefaultRanker, names: Sequence[str]) -> None:
        self.ranker, self.names = ranker, names
        queries = [ranker.read(learned.named(class_request(name), name)) for name in names]
        self.words = Embeddings(*map(np.concatenate, zip(*(x.words for x in queries), strict=True)))
        self.classes = np.stack([query.classes for query in queries])
        self.mean, self.axes = np.zeros(0), np.zeros((0, 0))

    def make(self, photos: Sequence[SupervisedPhoto], random: np.random.Generator) -> Bags:
        some = {int(i) for i in np.linspace(0, len(photos) - 1, PCA_PHOTOS)}
        described = {index: self._describe(photos[index]) for index in sorted(some)}
        self._find_axes(np.concatenate([each["embeddings"][::2] for each in described.values()]))
        arrays: Arrays = {}
        for index, photo in enumerate(track(photos, "Reading features")):
            bag = described.pop(index, None) or self._describe(photo)
            projected = (bag.pop("embeddings") - self.mean) @ self.axes
            bag["features"] = np.hstack([projected, bag.pop("others")])
            for part, rows in bag.items():
                if part not in arrays:
                    arrays[part] = np.zeros((len(photos), BOXES, *rows.shape[1:]), np.float32)
                arrays[part][index, : len(rows)] = rows
            arrays["thingness"][index, len(projected) :] = -np.inf
        rivals = np.array([[are_rivals(a, b) for a in self.names] for b in self.names])
        arrays |= {"half": _halves(photos, random), "rivals": rivals, "priors": self._priors()}
        return Bags(**arrays, **self._counts(photos))

    def as_weights(self, name: str, classifier: np.ndarray, share: float) -> Arrays:
        """The name's weights, for a logit of `share` x the starting one + the classifier's."""
        directions = self.axes @ classifier[:SIZE_FEATURE]
        size, confidence, thingness, bias = classifier[SIZE_FEATURE:]
        geometry = np.zeros(learned.GEOMETRY_WIDTH)
        geometry[[SIZE, CONFIDENCE]] = SIZE_SCALE * size, CONFIDENCE_SCALE * confidence
        bias -= self.mean @ directions
        geometry[0] = bias / 2  # that feature is always 2
        parts = [*np.split(directions, [self.words.semantic.shape[1]]), geometry]
        row = {part: x / gain for x, (part, gain) in zip(parts, learned.GAINS.items(), strict=True)}
        row["prior"] = np.array([share - 1, THING_SCALE * thingness])
        row = {part: x / self.ranker.settings.weights["kind.name"] for part, x in row.items()}
        if (old := self.ranker.learned.rows.get(name)) is not None:
            arrays = self.ranker.learned.arrays
            row = {part: x + share * arrays[f"names.{part}"][old] for part, x in row.items()}
            return row | {"size": arrays["names.size"][old]}
        return row | {"size": np.zeros(2)}

    def _priors(self) -> np.ndarray:
        looks = self.words.appearance
        along = PRIOR_LOOK * COSINE_SCALE * looks @ self.axes[-looks.shape[1] :]
        others = np.tile([0, 0, PRIOR_THING / THING_SCALE, 0], (len(looks), 1))
        return np.hstack([along, others]).astype(np.float32)

    def _find_axes(self, embeddings: np.ndarray) -> None:
        self.mean = embeddings.mean(axis=0)
        centred = embeddings - self.mean
        axes = np.linalg.eigh(centred.T @ centred).eigenvectors
        self.axes = np.ascontiguousarray(axes[:, ::-1][:, :COMPONENTS])

    def _describe(self, photo: SupervisedPhoto) -> Arrays:
        raise_if_cancelled()
        frames, given = photo.read()
        each = [self._describe_frame(frame, given, photo.known) for frame in frames]
        for number, arrays in enumerate(each):
            arrays["boxes"] = arrays["boxes"] + 2 * number  # so that frames never overlap
        arrays = {part: np.concatenate([frame[part] for frame in each]) for part in each[0]}
        told = np.maximum(arrays["accepted"], arrays["rejected"]).max(axis=1)
        frozen = arrays["frozen"] - np.median(arrays["frozen"], axis=0)
        promise = arrays["thingness"] + 0.3 * frozen.max(axis=1) + 20 * told * (told > 0.4)
        order, best = np.argsort(-promise, kind="stable"), BOXES * 3 // 4
        if len(order) > BOXES:
            order = order[np.r_[:best, np.linspace(best, len(order) - 1, BOXES - best).astype(int)]]
        return {part: rows[order] for part, rows in arrays.items()}

    def _describe_frame(
        self, photo: Photo, given: np.ndarray | None, known: Sequence[Supervision]
    ) -> Arrays:
        """The candidates that a question about this photo gets, tiles included."""
        views = tile_views(photo.size) if given is None and worth_tiling(photo) else ()
        candidates, weights = (
            Candidates(self.ranker.encoder, photo, given, views),
            self.ranker.settings.weights,
        )
        regions, cues = candidates.regions, kind_cues(candidates, self.words, self.classes)
        frozen = logits(cues, weights)
        for column, name in enumerate(self.names):
            taught = self.ranker.learned.of_name(candidates, name, frozen[:, column])
            frozen[:, column] += weights["kind.name"] * taught

        def overlaps(kind: str) -> np.ndarray:
            boxes: dict[str, list[Box]] = defaultdict(list)
            for each in known:
                boxes[each.name] += getattr(each, kind)
            found = np.zeros(frozen.shape, np.float32)
            for column, name in enumerate(self.names):
                if boxes[name]:
                    shares = np.array(boxes[name]) / (photo.size * 2)
                    found[:, column] = iou(regions.boxes, shares).max(axis=1)
            return found

        geometry = learned.box_features(regions)["geometry"]
        thingness = candidates.thingness
        others = [
            SIZE_SCALE * geometry[:, SIZE],
            CONFIDENCE_SCALE * geometry[:, CONFIDENCE],
            THING_SCALE * thingness,
            np.ones(len(regions)),
        ]
        arrays = {
            "boxes": regions.boxes,
            "embeddings": np.hstack([regions.semantic, regions.appearance]),
            "others": np.stack(others, axis=1),
            "thingness": thingness,
            "frozen": frozen,
            "hint": HINT * cues["kind.look"],
            "accepted": overlaps("boxes"),
            "rejected": overlaps("rejected"),
        }
        return arrays if given is None else {k: x[regions.choosable] for k, x in arrays.items()}

    def _counts(self, photos: Sequence[SupervisedPhoto]) -> Arrays:
        """A name that a group's captions pass over is taken to be absent, unless it is usual."""
        columns = {name: column for column, name in enumerate(self.names)}
        boxed, least = np.zeros((2, len(photos), len(columns)), int)
        most = np.full(least.shape, -1)
        for row, photo in enumerate(photos):
            # People's boxes come after the captions, and have the last word.
            for each in (each for each in photo.known if each.name in columns):
                at = row, columns[each.name]
                if not each.is_present and each.at_most is None:  # it only rejects some boxes
                    most[at] = UNBOUNDED if most[at] < 0 and not photo.has_captions else most[at]
                    continue
                boxed[at] += len(each.boxes)
                most[at] = UNBOUNDED if each.at_most is None else max(each.at_most, boxed[at])
                least[at] = min(max(each.at_least, boxed[at], least[at]), most[at])
        is_captioned = np.array([photo.has_captions for photo in photos])
        groups = np.unique([photo.group for photo in photos], return_inverse=True)[1]
        in_group = np.zeros(least.shape, int)
        np.add.at(in_group, groups, least)
        is_usual = (least[is_captioned] > 0).sum(axis=0) > NEARLY_ALWAYS * is_captioned.sum()
        is_absent = is_captioned[:, None] & (in_group[groups] == 0) & ~is_usual
        most = np.where(most < 0, np.where(is_absent, 0, UNBOUNDED), most)
        return {"boxed": boxed, "at_least": least, "at_most": most}


def _halves(photos: Sequence[SupervisedPhoto], random: np.random.Generator) -> np.ndarray:
    """(P,) Groups take turns in the order of their names, so that a rare name is in both halves."""
    names: dict[str, set[str]] = defaultdict(set)
    for photo in photos:
        names[photo.group] |= {each.name for each in photo.known if each.is_present}
    groups = list(names)
    shuffled = [groups[index] for index in random.permutation(len(groups))]
    turn = {group: n for n, group in enumerate(sorted(shuffled, key=lambda x: sorted(names[x])))}
    return np.array([turn[photo.group] % 2 for photo in photos])
