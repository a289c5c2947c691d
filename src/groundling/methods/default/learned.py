"""What training adds to the frozen backbones: a direction for each name, and an adapter.

Training needs these sums with gradients, and answering needs them without PyTorch. So whatever
takes an `Array` uses only operators that NumPy arrays and tensors share.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.regions import Regions
from groundling.boxes import area, centres
from groundling.classes.class_list import class_request, initials
from groundling.language import Request, lemma
from groundling.language.nouns import broader, meaning
from groundling.methods.default.candidates import Candidates

Array = Any  # a NumPy array or a tensor

GEOMETRY_WIDTH = 8
MAX_RESIZE = 0.7  # in logs: a side is at most doubled or halved
# The learned weights act on these parts of a box, each scaled by its gain.
GAINS = {"semantic": 8.0, "appearance": 7.0, "geometry": 2.0}
ADAPTED = ("semantic", "appearance")  # for expressions, the rules for position words do better


def weight_shapes(
    names: int, rank: int, semantic: int, appearance: int
) -> dict[str, tuple[int, int]]:
    """Every learned array, given the sizes of the vocabulary, the adapter and the embeddings."""
    widths = {"semantic": semantic, "appearance": appearance, "geometry": GEOMETRY_WIDTH}
    return {
        **{f"names.{part}": (names, widths[part]) for part in GAINS},
        "names.prior": (names, 2),  # on the untrained logit for the name, and on `thingness`
        "names.size": (names, 2),  # a side's change, in logs, as a line over the side's own log
        **{f"adapter.{part}": (rank, widths[part]) for part in ADAPTED},
        "adapter.text": (appearance, rank),
    }


def box_features(regions: Regions) -> Arrays:
    """(N, width) for each part in GAINS."""
    boxes = regions.boxes
    x, y = (boxes[:, :2] + boxes[:, 2:]).T - 1
    size = np.log(area(boxes) + 1e-3) / 4 + 1
    bias = np.full_like(x, 2)
    columns = [bias, x, y, np.abs(x), np.abs(y), boxes[:, 3], size, regions.confidence]
    geometry = np.stack(columns, axis=1)
    return {"semantic": regions.semantic, "appearance": regions.appearance, "geometry": geometry}


def offsets(features: Mapping[str, Array], directions: Mapping[str, Array]) -> Array:
    """(..., N, Q) logits, from each query's learned direction (Q, width) in each part of a box."""
    return sum(GAINS[part] * (features[part] @ each.T) for part, each in directions.items())


def adapted(weights: Mapping[str, Array], expressions: Array) -> dict[str, Array]:
    """The directions that the low-rank adapter draws from expressions (Q, E)."""
    code = expressions @ weights["adapter.text"]
    return {part: code @ weights[f"adapter.{part}"] for part in ADAPTED}


def name_key(text: str, keep_article: bool = False) -> str:
    """The same for "Red blood cells" and "the red_blood_cell"."""
    words = text.lower().replace("_", " ").split()
    has_article = words[1:] and words[0] in ("a", "an", "the", "all", "every")
    return " ".join(map(lemma, words[1:] if has_article and not keep_article else words))


def named(request: Request, name: str) -> Request:
    """The request, with the words of `name` read as one name: "red" is no longer a condition."""
    own = class_request(name)
    if own.kind and (own.relations or own.exclusions):
        return replace(request, name=name)  # "person without a helmet" keeps its check
    if not own.kind:  # the parser made nothing of "no_helmet" or "3"
        request = replace(request, relations=(), exclusions=(), count=None)
    words = [attribute.words for attribute in own.attributes]
    is_bare = request.is_request and name_key(request.text, keep_article=True) == name_key(name)
    return replace(
        request,
        name=name,
        kind=name,
        bare=request.bare or is_bare,
        every=request.every or is_bare,
        attributes=tuple(each for each in request.attributes if each.words not in words),
        places=tuple(place for place in request.places if place not in own.places),
    )


class Learned:
    """A model's learned arrays, which may be none. `classes` are the detector's own."""

    def __init__(
        self, arrays: Arrays, facts: Mapping[str, Any], classes: Sequence[str] = ()
    ) -> None:
        vocabulary = facts.get("vocabulary", [])
        if "names.geometry" in arrays:  # the names of format 1 add to the frozen logit as it is
            zeros = np.zeros((len(vocabulary), 2), np.float32)
            arrays = {"names.prior": zeros, "names.size": zeros} | arrays
        self.arrays, self._classes = arrays, classes
        self.rows = {name: row for row, name in enumerate(vocabulary)}
        self._by_key = {initials(name): name for name in vocabulary if initials(name)}
        self._by_key |= {meaning(name): name for name in vocabulary if meaning(name) != "person"}
        self._by_key |= {name_key(word): name for word, name in facts.get("synonyms", {}).items()}
        self._by_key |= {name_key(name): name for name in vocabulary}

    def name_in(self, request: Request) -> str | None:
        """The learned name that the request asks for. It needs no backbone.

        What was learned of ships holds for "the rusty ship", but a hot dog is no dog.
        """
        if not self.rows:
            return None
        keys, words = [name_key(request.text)], name_key(request.subject).split()
        if (head := lemma(request.kind.rpartition(" ")[2])) in words:
            words = words[: words.index(head) + 1]
            kinds = [request.kind] if request.kind in self._classes else broader(request.kind)
            shortest = len(kinds[-1].split())
            keys += [" ".join(words[start:]) for start in range(len(words) - shortest + 1)]
            keys += kinds + [meaning(request.kind)] * (not request.is_person)
        if request.text in self.rows:  # "RBC" and "rbc" may both be names
            return request.text
        return next((self._by_key[key] for key in keys if key in self._by_key), None)

    def as_named(self, request: Request) -> Request:
        """The request as `of_name` needs it."""
        name = self.name_in(request)
        return request if name is None else named(request, name)

    def of_name(self, candidates: Candidates, name: str, frozen: np.ndarray) -> np.ndarray:
        """(N,) to add to the detector's logits. `frozen` (N,) is the untrained model's logit."""
        if (row := self.rows.get(name)) is None:
            return np.zeros(len(candidates))
        directions = {part: self.arrays[f"names.{part}"][row, None] for part in GAINS}
        prior = self.arrays["names.prior"][row] @ np.stack([frozen, candidates.thingness])
        return prior + offsets(box_features(candidates.regions), directions)[:, 0]

    def resized(self, boxes: np.ndarray, name: str) -> np.ndarray:
        """(K, 4) as loose or as tight as people drew this name's boxes."""
        if name not in self.rows or not (line := self.arrays["names.size"][self.rows[name]]).any():
            return boxes
        sides = boxes[:, 2:] - boxes[:, :2]
        change = np.polyval(line, np.log(sides + 1e-4)).clip(-MAX_RESIZE, MAX_RESIZE)
        half = sides * np.exp(change) / 2
        return np.hstack([centres(boxes) - half, centres(boxes) + half]).clip(0, 1)

    def of_expression(self, regions: Regions, expression: np.ndarray) -> np.ndarray:
        """(N,) logits, for an expression's embedding (1, E)."""
        if not self.arrays:
            return np.zeros(len(regions))
        return offsets(box_features(regions), adapted(self.arrays, expression))[:, 0]
