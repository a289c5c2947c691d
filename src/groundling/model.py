"""The object that users hold: it answers questions about photos and clips."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from groundling.backbones.cache import FeatureCache
from groundling.backbones.encoder import Encoder
from groundling.backbones.roles import BackboneNames
from groundling.backbones.runtime import choose_runtime
from groundling.batches import OnError, decode_ahead, expand, open_each
from groundling.errors import GroundlingError
from groundling.language import Request, Span, check_english, parse_requests, phrases_at
from groundling.match import Match, Matches
from groundling.matching import choose_matches
from groundling.media.addresses import is_address, local_clip
from groundling.media.clips import ClipFrame, refuse_clip
from groundling.media.photos import Photo, PhotoLike, open_photo
from groundling.methods import make_ranker
from groundling.methods.ranking import Ranking, check_threshold
from groundling.progress import say
from groundling.segmentation import Segmenter
from groundling.storage import StoredModel, read_model
from groundling.streams import batched

MAX_CANDIDATES = 2_000
ANY_THINGS = "things"  # the text of a search by examples alone

Examples = Iterable[tuple[PhotoLike | Photo, ArrayLike]]


def load(
    model: str | PathLike | None = None,
    *,
    effort: str = "normal",
    backbones: BackboneNames | None = None,
    runtime: str | None = None,
    cache_features: bool = False,
) -> "Model":
    """Load the shipped model, a model folder or a hub id.

    `effort="best"` takes several times as long, for more accuracy. `backbones` swaps frozen models
    by role ("owl", "detr", "siglip", "sam") for a hub id or a folder; {"detr": None} turns that one
    off. `runtime` overrides the automatic choice. `cache_features` keeps each photo's features on
    disk, as training does.
    """
    stored = read_model(model, backbones)
    cache = FeatureCache() if cache_features else None
    return Model(stored, Encoder(stored.backbones, choose_runtime(runtime), cache), effort)


class Model:
    """A method and its weights on top of the frozen backbones. Threads may share one."""

    def __init__(self, stored: StoredModel, encoder: Encoder, effort: str = "normal") -> None:
        self.stored, self.encoder, self.effort = stored, encoder, effort
        self.ranker = make_ranker(stored, encoder, effort)

    @property
    def threshold(self) -> float:
        """The default score below which a request gets no match."""
        return self.ranker.threshold

    @cached_property
    def segmenter(self) -> Segmenter:
        """Gives any box its mask."""
        return Segmenter(self.encoder)

    def find(
        self,
        photo: PhotoLike | Photo,
        text: str | None = None,
        *,
        like: Examples | None = None,
        threshold: float | None = None,
        candidates: ArrayLike | None = None,
        top_k: int | None = None,
        explain: bool = False,
        masks: bool = False,
    ) -> Matches:
        """The matches for `text`, best first, or [] when it is not there.

        A singular expression gives its one referent, a plural or a bare class name every instance
        that fits, and a list each of its things in turn.
        `threshold=0` turns "not here" off. `candidates` are xyxy pixel boxes to choose
        among, and `top_k` asks for that many ranked alternatives. `masks` gives each its mask.
        `like` holds examples, each a photo and an xyxy pixel box. With those, `text` is optional.
        """
        found = self._with_examples(like).locate(
            photo,
            parse_requests(_text_or_default(text, like)),
            threshold=threshold,
            candidates=candidates,
            top_k=top_k,
            explain=explain,
            masks=masks,
        )
        joined = Matches.joined(found)
        return Matches(_without_spans(joined), _without_spans(joined.misses))

    def find_many(
        self,
        photos: str | PathLike | Iterable[PhotoLike | Photo],
        texts: str | Iterable[str] | None = None,
        *,
        like: Examples | None = None,
        on_error: OnError = lambda error: say(str(error)),
        **options: Any,
    ) -> Iterator[tuple[Any, Matches]]:
        """Each photo with its matches for all of `texts`, as a stream. `options` are `find`'s.

        A folder or a glob stands for its files. A TIFF stack gives each page, opened, in place of
        the photo. A file that cannot be read goes to `on_error`, which by default names it.
        """
        is_one = isinstance(photos, PhotoLike | Photo) and getattr(photos, "ndim", 0) < 4
        files = expand([photos] if is_one else photos, on_error)  # type: ignore[arg-type]
        typed = [texts] if texts is None or isinstance(texts, str) else list(texts)
        texts, model = [_text_or_default(text, like) for text in typed], self._with_examples(like)
        requests = [request for text in texts for request in parse_requests(text)]
        size = self.encoder.runtime.batch_size  # 1 on a CPU, which gains nothing from batches
        for batch in batched(decode_ahead(open_each(files, on_error), size, on_error), size):
            if len(batch) > 1:
                model.ranker.prefetch([photo for _, photo in batch], requests)
            for given, photo in batch:
                found = [model.find(photo, text, **options) for text in texts]
                yield given if photo.page is None else photo, Matches.joined(found)

    def why_not(
        self, photo: PhotoLike | Photo, text: str, *, threshold: float | None = None
    ) -> list[Match]:
        """The nearest miss, explained, for each thing in `text` that `find` has no match for."""
        return self.find(photo, text, threshold=threshold).misses

    def ground(
        self,
        photo: PhotoLike | Photo,
        caption: str,
        *,
        threshold: float | None = None,
        spans: Sequence[Span] | None = None,
        explain: bool = False,
        masks: bool = False,
    ) -> Matches:
        """The matches for each noun phrase of `caption`, or for `spans`, best first within each."""
        phrases = self.ranker.phrases(caption) if spans is None else phrases_at(caption, spans)
        check_english(caption)
        found = self.locate(photo, phrases, threshold=threshold, explain=explain, masks=masks)
        return Matches.joined(found)

    def track(
        self,
        clip: str | PathLike | Iterable[PhotoLike | ClipFrame],
        text: str | list[str],
        *,
        threshold: float | None = None,
        fps: float = 30.0,
        masks: bool = False,
    ) -> Iterator[Match]:
        """Boxes on `text` over time, in a file or in live frames that come `fps` a second.

        A list of texts shares the work on each frame.
        """
        # These import SciPy, for which a question about a photo must not wait.
        from groundling.tracking import track_texts
        from groundling.tracking.masks import RecentFrames
        from groundling.tracking.segments import open_frames

        texts = text if isinstance(text, list) else [text]

        def follow(source: Any) -> Iterator[Match]:
            if not masks:
                return track_texts(self, source, texts, threshold=threshold, fps=fps)
            frames = RecentFrames(open_frames(source, fps))
            matches = track_texts(self, frames, texts, threshold=threshold)
            return frames.add_masks(matches, self.segmenter)

        def follow_download(address: str) -> Iterator[Match]:
            with local_clip(address) as path:
                yield from follow(path)

        return follow_download(clip) if is_address(clip) else follow(clip)

    def locate(
        self,
        photo: PhotoLike | Photo,
        requests: Sequence[Request],
        *,
        threshold: float | None = None,
        candidates: ArrayLike | None = None,
        top_k: int | None = None,
        explain: bool = False,
        masks: bool = False,
    ) -> list[Matches]:
        """A list of matches for each of the requests that one text was parsed into."""
        check_threshold(threshold)
        if top_k is not None and not (isinstance(top_k, int | np.integer) and top_k >= 1):
            raise GroundlingError(f"top_k must be a whole number, at least 1, not {top_k!r}.")
        refuse_clip(photo)
        photo = open_photo(photo)
        rankings = self.rank(photo, requests, candidates)
        found = [
            choose_matches(request, ranking, threshold, self.threshold, top_k, explain)
            for request, ranking in zip(requests, rankings, strict=True)
        ]
        if masks:
            return [Matches(self.segmenter.add_masks(photo, each), each.misses) for each in found]
        return found

    def rank(
        self, photo: Photo, requests: Sequence[Request], candidates: ArrayLike | None = None
    ) -> list[Ranking]:
        """Each request's whole ranking, before any threshold, with boxes in pixels."""
        size = np.array(photo.size * 2, float)
        given = None if candidates is None else _checked_boxes(candidates, photo.size)
        if not requests or (given is not None and not len(given)):
            return [Ranking(np.zeros((0, 4)), np.zeros(0), np.zeros((0, 4))) for _ in requests]
        shares = None if given is None else (given / size).clip(0, 1).astype(np.float32)

        def in_pixels(boxes: np.ndarray) -> np.ndarray:
            if given is None or shares is None:
                return (boxes * size).round(2)
            # The caller gets back the very numbers that they gave.
            return given[np.abs(boxes[:, None] - shares).sum(axis=2).argmin(axis=1)]

        return [
            replace(
                ranking,
                boxes=in_pixels(ranking.boxes),
                candidates=ranking.candidates * size if given is None else given,
                landmarks=[s._replace(boxes=(s.boxes * size).round(2)) for s in ranking.landmarks],
            )
            for ranking in self.ranker.rank(photo, requests, shares)
        ]

    def _with_examples(self, like: Examples | None) -> "Model":
        """This model, answering with things like the examples if there are any."""
        if like is None:
            return self
        from groundling.methods.default.like import ExampleRanker, open_examples

        if self.stored.method != "default":
            raise GroundlingError(f"The method {self.stored.method} takes no examples.")
        model = copy(self)
        model.segmenter = self.segmenter  # so that its networks are loaded once
        model.ranker = ExampleRanker(self.stored, self.encoder, self.effort, open_examples(like))
        return model


def _text_or_default(text: str | None, like: Examples | None) -> str:
    if like is not None and not text:
        return ANY_THINGS
    if text is None:
        raise GroundlingError("Say what to find, or give examples with `like`.")
    if like is not None and len(parse_requests(text)) > 1:
        raise GroundlingError(f"Examples show one kind of thing, and {text!r} names several.")
    return text


def _without_spans(matches: list[Match]) -> list[Match]:
    return [replace(match, span=None) for match in matches]


def _checked_boxes(candidates: ArrayLike, size: tuple[int, int]) -> np.ndarray:
    wrong = GroundlingError("Each candidate must be (x1, y1, x2, y2), with x1 <= x2 and y1 <= y2.")
    try:
        boxes = np.array(candidates, float)
    except (TypeError, ValueError):
        raise wrong from None
    if boxes.size == 0:
        return np.zeros((0, 4))
    if boxes.shape[1:] != (4,) or not np.isfinite(boxes).all():
        raise wrong
    if (boxes[:, 2:] < boxes[:, :2]).any():
        raise wrong
    if (boxes[:, :2] > size).any() or (boxes[:, 2:] < 0).any():
        raise GroundlingError(f"A candidate lies outside the photo, which is {size[0]}x{size[1]}.")
    if len(boxes) > MAX_CANDIDATES:
        raise GroundlingError(f"There may be at most {MAX_CANDIDATES} candidates.")
    return boxes
