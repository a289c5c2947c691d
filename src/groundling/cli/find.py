"""`groundling find` and `groundling ground`."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import groundling
from groundling.cli import options
from groundling.errors import GroundlingError

if TYPE_CHECKING:
    from groundling.match import Condition, Match
    from groundling.media.photos import Photo
    from groundling.model import Model

Draw = Annotated[
    Path | None,
    typer.Option(metavar="OUT", help="Draw the matches: .jpg or .png; for a clip, .mp4 or .webm."),
]
Explain = Annotated[bool, typer.Option("--explain", help="Show why each box was chosen.")]


def find(
    photo: Annotated[Path, typer.Argument(metavar="PHOTO_OR_CLIP")],
    texts: Annotated[list[str], typer.Argument(metavar="TEXT...", help="One request each.")],
    model: options.ModelName = None,
    as_json: options.Json = False,
    draw: Draw = None,
    explain: Explain = False,
    threshold: options.Threshold = None,
    top_k: Annotated[int | None, typer.Option(help="Give this many ranked alternatives.")] = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Find what each text describes, in a photo or on every frame of a clip."""
    from groundling.language import parse_requests
    from groundling.media.clips import is_clip
    from groundling.media.photos import open_pages

    _keep_original(photo, draw)
    names = options.backbone_names(backbone, detr)
    if is_clip(photo):
        if explain or top_k is not None:
            raise GroundlingError("--explain and --top-k are for photos, not clips.")
        loaded = groundling.load(model, backbones=names, runtime=runtime)
        _find_in_clip(loaded, photo, texts, threshold, as_json, draw)
        return
    pages = open_pages(photo)
    first = next(pages)  # a bad file is refused before the model loads
    loaded = groundling.load(model, backbones=names, runtime=runtime)
    for page in chain([first], pages):
        matches, misses = [], []
        for text in texts:
            found = loaded.find(page, text, threshold=threshold, top_k=top_k, explain=explain)
            if len({match.text for match in found}) < len(parse_requests(text)):
                missed = loaded.why_not(page, text, threshold=threshold)
                _say_why_not(page, text, missed, found)
                misses += missed
            matches += found
        _show(page, matches, as_json, draw, misses if explain else [])


def ground(
    photo: Path,
    caption: str,
    model: options.ModelName = None,
    as_json: options.Json = False,
    draw: Draw = None,
    explain: Explain = False,
    threshold: options.Threshold = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Put a box on every noun phrase of a caption."""
    from groundling.media.photos import open_pages

    _keep_original(photo, draw)
    pages = open_pages(photo)
    first = next(pages)
    names = options.backbone_names(backbone, detr)
    loaded = groundling.load(model, backbones=names, runtime=runtime)
    for page in chain([first], pages):
        _show(
            page, loaded.ground(page, caption, threshold=threshold, explain=explain), as_json, draw
        )


def print_match(match: "Match", as_json: bool, page: int | None = None) -> None:
    if as_json:
        print(json.dumps(match.as_dict() | ({} if page is None else {"page": page})))
        return
    when = "" if page is None else f"page {page}  "
    when += "" if match.time is None else f"{match.time:.2f}s  frame {match.frame}  "
    when += "" if match.track_id is None else f"#{match.track_id}  "
    words = " ".join(match.text.split()) + "  (ambiguous)" * match.is_ambiguous
    print(f"{when}{match.score:.2f}  {_corners(match.box)}  {words}")
    if match.explanation:
        if match.explanation.conditions:
            print(f"      conditions: {_verdicts(match.explanation.conditions)}")
        triads = " ".join(f"({', '.join(triad)})" for triad in match.explanation.triads)
        shares = sorted(match.explanation.cues.items(), key=lambda cue: -abs(cue[1]))
        cues = [f"{name} {share:+.0%}" for name, share in shares]
        print(f"      triads: {triads}")
        for landmark in match.explanation.landmarks:
            print(f"      landmark: {landmark.relation} {landmark.text} {_corners(landmark.box)}")
        print(f"      cues: {', '.join(cues)}")


def _find_in_clip(
    model: "Model",
    clip: Path,
    texts: list[str],
    threshold: float | None,
    as_json: bool,
    video: Path | None,
) -> None:
    from tqdm import tqdm

    from groundling.export.video import write_video
    from groundling.language import parse_requests
    from groundling.media.clips import clip_info, stream_frames
    from groundling.media.truncation import is_truncated
    from groundling.progress import say, track
    from groundling.tracking import track_texts

    frames = track(stream_frames(clip), "Frames", clip_info(clip).frames)
    matches = track_texts(model, frames, texts, threshold=threshold)
    found: set[str] = set()

    def printed() -> Iterator["Match"]:
        for match in matches:
            # On a terminal, the bar must make way for each line.
            with tqdm.external_write_mode() if sys.stdout.isatty() else nullcontext():
                print_match(match, as_json)
                sys.stdout.flush()
            found.add(match.text)
            yield match

    if video:
        write_video(clip, printed(), video)
    else:
        for _ in printed():
            pass
    if is_truncated(clip):
        say(f"{clip} breaks off at {clip_info(clip).duration:.1f} s.")
    for request in chain.from_iterable(map(parse_requests, texts)):
        if request.text not in found:
            say(f"No match for {request.text!r}.")


def _say_why_not(photo: "Photo", text: str, misses: "list[Match]", found: "list[Match]") -> None:
    from groundling.progress import say

    where = "" if photo.page is None else f" on page {photo.page}"
    for miss in misses:
        conditions = miss.explanation.conditions if miss.explanation else ()
        why = f" The nearest box: {_verdicts(conditions)}." if conditions else ""
        say(f"No match for {miss.text!r}{where}.{why}")
    if not (misses or found):  # the method offered no box at all
        say(f"No match for {text!r}{where}.")


def _verdicts(conditions: "Sequence[Condition]") -> str:
    return ", ".join(
        f"{' '.join(each.text.split())}: {'yes' if each.met else 'no'} ({each.chance:.2f})"
        for each in conditions
    )


def _corners(box: tuple[float, ...]) -> str:
    return f"[{', '.join(f'{value:.0f}' for value in box)}]"


def _keep_original(source: Path, picture: Path | None) -> None:
    if picture and picture.exists() and source.exists() and picture.samefile(source):
        raise GroundlingError(f"--draw would overwrite {source}. Choose another name.")


def _show(
    photo: "Photo",
    matches: "list[Match]",
    as_json: bool,
    picture: Path | None,
    misses: "Sequence[Match]" = (),
) -> None:
    for match in matches:
        print_match(match, as_json, photo.page)
    if picture:
        from groundling.export.drawing import draw, save_picture

        if photo.page is not None:
            picture = picture.with_stem(f"{picture.stem}-page-{photo.page}")
        save_picture(draw(photo, matches, misses=misses), picture)
