"""YouCook2's captions (Zhou, Xu and Corso 2018)."""

from collections.abc import Iterator
from pathlib import Path

from groundling.datasets.example import Example, Skipped
from groundling.datasets.research.videos import Videos, annotation_files, subset_named
from groundling.datasets.rows import NO_CAPTION, clean_text
from groundling.media.text_files import expecting, read_json


def caption_files(folder: Path) -> list[Path]:
    """The files of times and sentences. The test videos have one of their own, with times only."""
    return annotation_files(folder, "youcookii_annotations*.json")


def read_examples(folder: Path, split: str | None) -> Iterator[Example | Skipped]:
    """Never opens the box files."""
    for (video, segment), example in read_segments(folder, split or "train").items():
        yield example if example.text else Skipped(f"{video}, segment {segment}", NO_CAPTION)


def read_segments(folder: Path, split: str) -> dict[tuple[str, int], Example]:
    """(video id, segment id) -> its example, whose text is "" where the sentence is withheld."""
    subset, videos = subset_named(folder, split), Videos(folder)
    segments: dict[tuple[str, int], Example] = {}
    for path in caption_files(folder):
        with expecting(path, "YouCook2's caption file"):
            for video, record in read_json(path)["database"].items():
                for note in record["annotations"] if record["subset"] == subset else []:
                    start, end = note["segment"]
                    key, text = (video, int(note["id"])), clean_text(note.get("sentence", ""))
                    if text or key not in segments:
                        segments[key] = videos.example(video, start, end, text)
    return dict(sorted(segments.items()))
