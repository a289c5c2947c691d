"""A request's words, as the embeddings that the backbones can compare with a photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from groundling.backbones.encoder import Encoder
from groundling.language import ANYTHING, PERSON, Attribute, Request, as_caption
from groundling.language.common import NAMES, SWATCHES

ANY_OBJECT = "a photo of an object"
# Cosines between two names in the detector's space.
SYNONYM_RANGE = (0.72, 0.85)  # from unrelated to the same: puppy and dog have 0.75
NARROWER = 0.8  # how far a class counts that is one sort of the kind
MIN_SUBKIND_COSINE = 0.5  # with its last word: "race horse" has 0.6, and "sea horse" 0.3
# How far a colour must move a name in the usual direction to describe the thing. "Red cup" has
# 0.7, and "red panda", where the colour is part of the name, 0.3.
MIN_COLOUR_COSINE = 0.5


class Embeddings(NamedTuple):
    """T texts, in the spaces of `Regions.semantic` and `Regions.appearance`."""

    semantic: np.ndarray  # (T, D)
    appearance: np.ndarray  # (T, E)


@dataclass(frozen=True)
class Query:
    """What is needed to find a request's kind."""

    name: str  # the class as it is looked for: "cup", "white blood cell"
    words: Embeddings  # of that one text
    classes: np.ndarray  # (C + 1,) how far each of `Encoder.labels` is this class; then 0, for -1
    attributes: tuple[Attribute, ...]  # those that are not part of the name
    # For a compound that may or may not be a sort of the class that it ends with: "drift car".
    head: "Query | None" = None

    @property
    def needs_labels(self) -> bool:
        """Whether the detector of fixed classes can tell anything of it."""
        return bool(self.head or self.classes.any())

    @property
    def is_class(self) -> bool:
        return bool(self.classes.max() == 1)

    @property
    def colours(self) -> list[str]:
        """The basic colours that the thing itself is said to have, and not its clothes."""
        own = [each for each in self.attributes if each.template.startswith("{}")]
        return [x for each in own if not each.negated for x in each.values if x in SWATCHES]


class QueryReader:
    """Embeds the words of requests. The encoder remembers recent texts."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def __call__(self, request: Request) -> Query:
        kind = request.kind or ANYTHING
        in_name = [each for each in request.attributes if self._is_in_name(each, request)]
        # An adjective with no known opposite may be what names the thing: "surgical mask".
        naming = [each for each in request.attributes if not each.family and not each.negated]
        name = " ".join([*(each.values[0] for each in naming + in_name), kind])
        classes = self._classes(kind, request.is_person) if request.kind else self._any_class()
        attributes = tuple(each for each in request.attributes if each not in in_name)
        semantic = self.encoder.semantic_text([name if request.kind else ANY_OBJECT])
        words = Embeddings(semantic, self._name_look(name)[None])
        head, last = None, kind.rpartition(" ")[2]
        if last != kind and last in self.encoder.labels and not classes.any():
            head = self(replace(request, kind=last, attributes=()))
        return Query(name, words, np.append(classes, np.float32(0)), attributes, head)

    def embed(self, texts: Sequence[str], are_fixed: bool = False) -> Embeddings:
        """`are_fixed` says that the texts hold only the program's own words."""
        return Embeddings(self.encoder.semantic_text(texts), self._look(texts, are_fixed))

    def contrast(self, attribute: Attribute, kind: str) -> tuple[Embeddings, Embeddings]:
        """What the attribute claims, and what would contradict it."""
        template = attribute.template
        if not attribute.alternatives:
            return self.embed([template.format(attribute.values[0])]), self.embed(
                [kind or ANYTHING]
            )
        if attribute.family in ("colour", "material") and template == f"{{}} {kind}":
            # These have many alternatives, and look the same on any thing. So one wording
            # serves every kind, and a new kind costs no pass of the text towers.
            template = f"{{}} {ANYTHING}"
        are_fixed = not kind or template != f"{{}} {kind}"
        claimed, opposed = (
            self.embed([template.format(value) for value in values], are_fixed)
            for values in (attribute.values, attribute.alternatives)
        )
        return claimed, opposed

    def with_and_without(self, owner: Request, thing: Request) -> np.ndarray:
        """(2, D) for an owner that has the thing, and for any owner."""
        kind = PERSON if owner.is_person else owner.kind or ANYTHING
        return self.encoder.semantic_text([f"{kind} with {thing.kind or thing.subject}", kind])

    def _name_look(self, name: str) -> np.ndarray:
        """(E,). The commonest names are embedded once for a machine, and kept on disk."""
        names = self._common_names
        if name not in names:
            return self._look([as_caption(name)])[0]
        looks = self.encoder.appearance_text(list(map(as_caption, names)), keep=True)
        return looks[names.index(name)]

    def _look(self, texts: Sequence[str], are_fixed: bool = False) -> np.ndarray:
        """The program's own wordings are kept on disk, which spares the slower tower a pass."""
        if are_fixed:
            return np.concatenate([self.encoder.appearance_text([x], keep=True) for x in texts])
        return self.encoder.appearance_text(texts)

    def _is_in_name(self, attribute: Attribute, request: Request) -> bool:
        """Whether a colour is part of the name, as in "white blood cell"."""
        coloured = f"{attribute.values[0]} {request.kind}"
        if attribute.family != "colour" or request.is_person or coloured not in request.subject:
            return False
        if request.kind in self._common_names and " " not in request.kind:
            return False  # a brown bear is a bear that is brown
        moved = np.subtract(*self._look([coloured, request.kind]))
        anything = [f"{attribute.values[0]} {ANYTHING}", ANYTHING]
        usual = np.subtract(*self._look(anything, are_fixed=True))
        return moved @ usual < MIN_COLOUR_COSINE * np.linalg.norm(moved) * np.linalg.norm(usual)

    def _any_class(self) -> np.ndarray:
        return np.ones(len(self.encoder.labels), np.float32)

    def _classes(self, kind: str, is_person: bool) -> np.ndarray:
        labels, head = self.encoder.labels, kind.split()[-1]
        whole, last = self.encoder.semantic_text([kind, head])
        is_subkind = whole @ last > MIN_SUBKIND_COSINE
        for is_named in (
            [label == kind for label in labels],
            [label == (PERSON if is_person else head) and is_subkind for label in labels],
            # A dining table is a table, but most signs are no stop signs.
            [NARROWER * label.endswith(f" {kind}") for label in labels],
        ):
            if any(is_named) or not labels:
                return np.array(is_named, np.float32)
        cosines = self._label_embeddings @ whole
        likeness = np.interp(cosines, SYNONYM_RANGE, (0, 1)).astype(np.float32)
        return likeness * (cosines == cosines.max())

    @cached_property
    def _common_names(self) -> list[str]:
        return [*NAMES, *sorted(set(self.encoder.labels))]

    @cached_property
    def _label_embeddings(self) -> np.ndarray:
        return self.encoder.semantic_text(self.encoder.labels, keep=True)
