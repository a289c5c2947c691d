"""Flickr30k Entities (Young et al. 2014; Plummer et al. 2015)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from groundling.datasets.example import Example, Skipped, SourceFile
from groundling.datasets.splits import no_such_split
from groundling.errors import GroundlingError
from groundling.media.text_files import read_text

_PHOTO_FOLDERS = (
    "flickr30k-images",
    "flickr30k_images/flickr30k_images",
    "flickr30k_images",
    "images",
)
_MENTION = re.compile(r"\[/EN#(\d+)/([^\s\[\]]+) ([^\[\]]+)\]")


class Mention(NamedTuple):
    """A marked phrase. Its chain links it to boxes, and to other captions' phrases."""

    span: tuple[int, int]
    chain: str
    types: tuple[str, ...]


class Caption(NamedTuple):
    """One sentence, without its markup."""

    example: Example
    image_id: str
    number: int  # from 0
    mentions: list[Mention]


def splits(folder: Path) -> list[str]:
    """The splits that `folder` has lists for."""
    return [split for split in ("train", "val", "test") if (folder / f"{split}.txt").is_file()]


def read_examples(folder: Path, split: str | None) -> Iterator[Example | Skipped]:
    """Leaves out the captions that the dataset lists as being about some other photo."""
    listing = folder / "UNRELATED_CAPTIONS"
    lines = read_text(listing).splitlines() if listing.is_file() else []
    unrelated = {tuple(line.split()) for line in lines}
    for caption in read_captions(folder, split or "train"):
        if isinstance(caption, Skipped):
            yield caption
        elif (caption.image_id, str(caption.number + 1)) in unrelated:
            yield Skipped(caption.example.source.name, f"caption {caption.number + 1} is unrelated")
        else:
            yield caption.example


def read_captions(folder: Path, split: str) -> Iterator[Caption | Skipped]:
    """The captions of a split, photo by photo."""
    if split not in splits(folder):
        raise no_such_split(folder, split, splits(folder))
    places = [
        root / inner for root in (folder, folder.absolute().parent) for inner in _PHOTO_FOLDERS
    ]
    photos = next(filter(Path.is_dir, places), places[0])
    for image_id in read_text(folder / f"{split}.txt").replace("\0", " ").split():
        source = SourceFile(photos / f"{image_id}.jpg", f"{image_id}.jpg")
        try:
            lines = read_text(folder / "Sentences" / f"{image_id}.txt").split("\n")
        except GroundlingError as error:
            yield Skipped(source.name, str(error))
            continue
        for number, line in enumerate(filter(str.strip, lines)):
            text, mentions = _without_markup(" ".join(line.split()))
            yield Caption(Example(source, text, source.name), image_id, number, mentions)


def _without_markup(line: str) -> tuple[str, list[Mention]]:
    text, mentions, done = "", [], 0
    for found in _MENTION.finditer(line):
        chain, types, phrase = found.groups()
        text += line[done : found.start()] + phrase
        mentions.append(
            Mention((len(text) - len(phrase), len(text)), chain, tuple(types.split("/")))
        )
        done = found.end()
    return text + line[done:], mentions
