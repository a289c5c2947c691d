"""A phrase into what the backbones can compare with a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.encoder import Encoder
from groundling.language import Request, vocabulary
from groundling.methods.ranking import wants_all

# OWL-ViT's cosine between two names, from "unrelated" to "the same": puppy and dog have 0.75.
SYNONYM_RANGE = (0.72, 0.85)
MAX_RELATIONS = 3
LOOSE_RELATIONS = ("has", "near", "on", "part", "other", "closest", "farthest")
QUERY_ARRAYS = ("subject", "description", "look", "classes", "expected")
DETERMINERS = ("a", "an", "the", "his", "her", "their", "this", "that", "my", "your")


@dataclass(frozen=True)
class Query:
    phrase: Request
    name: str  # the class that is asked for, or "" if the text does not say
    subject: np.ndarray  # (D,) OWL-ViT's embedding of the target's own words
    description: np.ndarray  # (D,) and of all that is said about it
    look: np.ndarray  # (E,) SigLIP's embedding; zero for a landmark, to save its time
    classes: np.ndarray  # (C + 1,) how far each of DETR's classes is the name; the last is for -1
    landmarks: tuple[tuple["Query", ...], ...] = ()  # for each relation

    @property
    def expected(self) -> np.floating:
        """How much it counts against a box that DETR did not see the thing there.

        "Upper left" names no class to miss, and "???" asks for nothing at all.
        """
        if self.name:
            return self.classes.max()
        phrase = self.phrase
        says_something = (
            phrase.places
            or any(letter.isalnum() for letter in phrase.subject)
            or any(not relation.negated for relation in phrase.relations)
        )
        return np.float32(-1 if says_something else 8)


def stack_queries(queries: Sequence[Query]) -> Arrays:
    return {part: np.stack([getattr(query, part) for query in queries]) for part in QUERY_ARRAYS}


class QueryReader:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def __call__(self, phrases: Sequence[Request]) -> list[Query]:
        # The towers remember texts, so embedding all of them first makes one batch.
        landmarks = [mark for p in phrases for marks in _landmarks(p) for mark in marks]
        self.encoder.semantic_text([text for p in (*phrases, *landmarks) for text in _wording(p)])
        said = [_wording(p)[2] if p.is_request else p.subject or p.description for p in phrases]
        return [
            self._query(phrase, look, with_landmarks=True)
            for phrase, look in zip(phrases, self.encoder.appearance_text(said), strict=True)
        ]

    def _query(self, phrase: Request, look: np.ndarray, with_landmarks: bool = False) -> Query:
        wording = _wording(phrase)
        embedded_name, subject, description = self.encoder.semantic_text(wording)
        landmarks = tuple(
            tuple(self._query(mark, np.zeros_like(look)) for mark in marks)
            for marks in (_landmarks(phrase) if with_landmarks else ())
        )
        classes = np.append(self._classes(wording[0], embedded_name), 0).astype(np.float32)
        return Query(phrase, wording[0], subject, description, look, classes, landmarks)

    def _classes(self, name: str, embedding: np.ndarray) -> np.ndarray:
        labels = self.encoder.labels
        if not name:
            return np.ones(len(labels))
        head = name.split()[-1]
        for is_named in (
            [label == name for label in labels],
            [label == "person" and head in vocabulary.PEOPLE for label in labels],
            [label == head or label.endswith(f" {name}") for label in labels],  # "dining table"
        ):
            if any(is_named) or not labels:
                return np.array(is_named)
        cosines = self._label_embeddings @ embedding
        return np.interp(cosines, SYNONYM_RANGE, (0, 1)) * (cosines == cosines.max())

    @cached_property
    def _label_embeddings(self) -> np.ndarray:
        return self.encoder.semantic_text(self.encoder.labels)


def _landmarks(phrase: Request) -> list[tuple[Request, ...]]:
    return [relation.landmarks for relation in phrase.relations[:MAX_RELATIONS]]


def _wording(phrase: Request) -> tuple[str, str, str]:
    """The class name, the target's own words, and all that is said about it."""
    if _names_its_wearer(phrase):
        return "person", f"person wearing {phrase.subject}", phrase.description
    name = "" if phrase.head in vocabulary.STAND_INS else phrase.name
    # "Under the clock" says nothing of how the book looks, and would draw attention to the clock.
    is_placed = phrase.subject and {r.kind for r in phrase.relations[:1]} - set(LOOSE_RELATIONS)
    return name, phrase.subject or "object", phrase.subject if is_placed else phrase.description


def _names_its_wearer(phrase: Request) -> bool:
    """People say "blue shirt" to point at a person, and "the blue shirt" for the shirt."""
    return (
        phrase.is_request
        and (phrase.head == "hair" or phrase.head in vocabulary.GARMENTS)
        and not wants_all(phrase)  # a "safety vest" is a class of its own
        and phrase.text.split()[0].lower() not in DETERMINERS
    )
