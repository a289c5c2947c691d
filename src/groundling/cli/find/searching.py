"""`find`'s loop over its photos and clips."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from groundling.batches import open_each
from groundling.cli.find.arguments import InputFiles
from groundling.cli.find.output import Output
from groundling.cli.find.printing import say_misses
from groundling.errors import UnreadableError
from groundling.language import parse_requests
from groundling.match import Match
from groundling.media.addresses import local_clip
from groundling.media.clips import clip_info, is_clip, stream_frames
from groundling.media.truncation import is_truncated
from groundling.model import Model
from groundling.progress import say, track


def search(
    model: Model,
    inputs: InputFiles,
    texts: list[str],
    output: Output,
    for_photos: dict[str, Any],
    for_clips: dict[str, Any],
) -> None:
    """`for_photos` are keyword arguments of `Model.find`, and `for_clips` of `Model.track`."""
    asked = [request.text for text in texts for request in parse_requests(text)]
    files = track(inputs.files, "Files") if inputs.are_several else inputs.files
    for are_clips, run in groupby(files, is_clip):
        if not are_clips:
            opened = (photo for _, photo in open_each(run, inputs.skip))
            for photo, matches in model.find_many(
                opened, texts, on_error=inputs.skip, **for_photos
            ):
                found = {match.text for match in matches}
                missing = [text for text in asked if text not in found]
                say_misses(missing, matches.misses, output.name(photo.name), photo.page)
                output.show_photo(photo, matches)
            continue
        for file in run:
            try:
                found = _search_clip(model, file, texts, output, **for_clips)
                say_misses([text for text in asked if text not in found], [], output.name(file))
            except UnreadableError as error:
                inputs.skip(error)
    inputs.raise_if_skipped()


def _search_clip(
    model: Model, file: str, texts: list[str], output: Output, **options: Any
) -> set[str]:
    """Show the clip's matches as they come, and return the texts that had one."""
    found: set[str] = set()

    def noted(matches: Iterable[Match]) -> Iterator[Match]:
        for match in matches:
            found.add(match.text)
            yield match

    with local_clip(file) as clip:
        info = clip_info(clip)
        frames = track(stream_frames(clip), "Frames", info.frames)
        output.show_clip(file, clip, noted(model.track(frames, texts, **options)))
        if is_truncated(clip):
            say(f"{file} breaks off at {info.duration:.1f} s.")
    return found
