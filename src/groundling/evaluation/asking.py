"""Asks a model a benchmark's questions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import takewhile

import numpy as np

from groundling.backbones.views import decode
from groundling.datasets.example import SourceFile
from groundling.datasets.frames import read_frames
from groundling.datasets.truth import Case, Target
from groundling.datasets.truth.benchmark import NO_BOXES
from groundling.errors import GroundlingError
from groundling.evaluation.outcomes import NO_ANSWER, Answer, UnreadableCase
from groundling.language import Request, Span, parse_expression, phrases_at
from groundling.match import Match
from groundling.media.clips import frames_at, frames_by_index, is_clip, stream_frames
from groundling.media.photos import Photo
from groundling.methods.ranking import Ranking
from groundling.model import Model
from groundling.streams import batched

FRAMES_AT_ONCE = 16  # decoded and held in memory


class Asker:
    """A `Rank` for a model. Its `find` is the model's `Find`.

    `given` holds the candidates by source name. `every_frame` also answers on frames that have no
    true box, which only a submission needs.
    """

    def __init__(
        self, model: Model, given: Mapping[str, np.ndarray] | None = None, every_frame: bool = False
    ) -> None:
        self.model, self.given, self.every_frame = model, given, every_frame
        self._open = lru_cache(maxsize=1)(self._read_photo)  # a photo's texts come together

    def __call__(self, case: Case) -> Sequence[Answer | Ranking]:
        source = case.example.source
        with reading_case():
            phrases = target_phrases(case.example.text, case.targets)
        if not is_clip(source.path):
            given = None if self.given is None else self.given.get(source.name, NO_BOXES)
            return self.model.rank(self._open(source), phrases, given)
        if self.given is not None:
            raise GroundlingError("True boxes can be the candidates in photos, but not in clips.")
        if case.targets[0].step is None:
            return self._track(case)
        return self._frame_by_frame(case, phrases)

    def prefetch(self, cases: Sequence[Case]) -> None:
        """Encode the photos of the next cases together, which only a GPU gains from."""
        if self.model.encoder.runtime.batch_size == 1 or self.given is not None:
            return
        photos, phrases = {}, []
        for case in cases:
            source = case.example.source
            with suppress(UnreadableCase), reading_case():  # its own turn will report it
                if not is_clip(source.path):
                    photos[source] = self._open(source)
                    phrases += target_phrases(case.example.text, case.targets)
        self.model.ranker.prefetch(list(photos.values()), phrases)

    def find(self, case: Case) -> list[Answer]:
        """What a user gets on a photo: from `ground` for a target with a span, else from `find`."""
        photo, spans = self._open(case.example.source), _spans(case.targets)
        grounded = self.model.ground(photo, case.example.text, spans=spans) if spans else []
        return [
            _as_answer(
                [match for match in grounded if match.span == target.span]
                if target.span
                else self.model.find(photo, target.phrase)
            )
            for target in case.targets
        ]

    def _read_photo(self, source: SourceFile) -> Photo:
        with reading_case():
            photo = read_frames(source, 1)[0].photo
            decode(photo)
        return photo

    def _frame_by_frame(self, case: Case, phrases: list[Request]) -> list[Answer | Ranking]:
        on_frame = defaultdict(list)
        for index, target in enumerate(case.targets):
            on_frame[target.time or 0.0].append(index)
        times = [
            time
            for time, indices in sorted(on_frame.items())
            if self.every_frame or any(len(case.targets[index].boxes) for index in indices)
        ]
        answers: list[Answer | Ranking] = [NO_ANSWER] * len(case.targets)
        for some in batched(times, FRAMES_AT_ONCE):
            with reading_case():
                frames = frames_at(case.example.source.path, some)
            for time, frame in zip(some, frames, strict=True):
                rankings = self.model.rank(frame.photo, [phrases[i] for i in on_frame[time]])
                for index, ranking in zip(on_frame[time], rankings, strict=True):
                    answers[index] = ranking
        return answers

    def _track(self, case: Case) -> list[Answer]:
        source = case.example.source
        with reading_case():
            frames = frame_numbers(source, case.targets)
        found: dict[tuple[str, int | None], list[Match]] = defaultdict(list)
        for phrase in dict.fromkeys(target.phrase for target in case.targets):
            # "The one on the left" speaks of this stretch, and not of the clip's start.
            stretch = stream_frames(source.path, source.start, source.end)
            matches = self.model.track(stretch, phrase, threshold=0)
            for match in takewhile(lambda match: (match.frame or 0) <= max(frames), matches):
                found[phrase, match.frame].append(match)
        pairs = zip(case.targets, frames, strict=True)
        return [
            _as_answer(sorted(found[target.phrase, frame], key=lambda match: -match.score))
            for target, frame in pairs
        ]


def _as_answer(matches: Sequence[Match]) -> Answer:
    boxes = np.array([match.box for match in matches]).reshape(-1, 4)
    return Answer(boxes, np.array([match.score for match in matches]))


def _spans(targets: Sequence[Target]) -> list[Span]:
    return list(dict.fromkeys(target.span for target in targets if target.span))


def target_phrases(text: str, targets: Sequence[Target]) -> list[Request]:
    """A phrase for each target: in its place in the text where it has one, and else by itself."""
    spans = _spans(targets)
    placed = dict(zip(spans, phrases_at(text, spans), strict=True)) if spans else {}
    alone = {words: parse_expression(words) for words in {t.phrase for t in targets if not t.span}}
    return [placed[target.span] if target.span else alone[target.phrase] for target in targets]


def frame_numbers(source: SourceFile, targets: Sequence[Target]) -> list[int]:
    """The frame of a clip that each target is on. Decoding them all finds a damaged clip."""
    if any(target.frame is None and target.time is None for target in targets):
        raise GroundlingError('a true box in a clip needs a "frame" or a "time"')
    numbers = []
    for some in batched(targets, FRAMES_AT_ONCE):
        numbered = frames_by_index(source.path, [t.frame for t in some if t.frame is not None])
        timed = frames_at(source.path, [t.time or 0.0 for t in some if t.frame is None])
        numbers += [(timed if t.frame is None else numbered).pop(0).index for t in some]
    return numbers


def photo_of(case: Case, target: Target) -> Photo:
    """The photo, or the frame of a clip, that a target is on."""
    source = case.example.source
    if not is_clip(source.path):
        return read_frames(source, 1)[0].photo
    if target.frame is not None:
        return frames_by_index(source.path, [target.frame])[0].photo
    return frames_at(source.path, [target.time or 0.0])[0].photo


@contextmanager
def reading_case() -> Iterator[None]:
    """Blames the dataset. A fault anywhere else, such as a missing backbone, stops the run."""
    try:
        yield
    except GroundlingError as error:
        raise UnreadableCase(str(error)) from error
