"""How fast and how well clips are tracked, and what training on subtitled clips gains.

python benchmarks/video.py speed ../shared/data/everyday/dog.mp4 "the dog"
python benchmarks/video.py accuracy ../shared/data/davis/test.jsonl
python benchmarks/video.py training ../shared/data/aerial ../shared/data/youcook2
"""

import json
import random
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
import pysubs2
import typer
from PIL import Image, ImageOps

import groundling
from groundling.boxes import iou
from groundling.media.clips import clip_info, stream_frames

CUES_A_CLIP, FRAMES_A_CUE, TRAINING_SIZE = 5, 3, (768, 576)

app = typer.Typer(help=__doc__, add_completion=False)


class Looks:
    """Counts a model's looks at frames, and the processor time that they take."""

    def __init__(self, model: groundling.Model) -> None:
        self.count, self.seconds, self._rank = 0, 0.0, model.rank
        model.rank = self

    def __call__(self, *arguments):
        start = time.process_time()
        rankings = self._rank(*arguments)
        self.count, self.seconds = self.count + 1, self.seconds + time.process_time() - start
        return rankings


@app.command()
def speed(clip: Path, text: str, effort: str = "normal") -> None:
    """Time the clip's frames at 30 fps in three sizes. A factor below 1 beats real time."""
    model = groundling.load(effort=effort)
    model.encoder.prepare()
    list(model.track([Image.new("RGB", (640, 360))], text))  # the first call is slower
    looks = Looks(model)
    with tempfile.TemporaryDirectory() as folder:
        for size in (640, 360), (1280, 720), (1920, 1080):
            copy = Path(folder) / f"{size[1]}p.mp4"
            write_clip(copy, (f.photo.pixels() for f in stream_frames(clip)), size, rate=30)
            seconds, looks.count, looks.seconds = clip_info(copy).duration, 0, 0.0
            wall, processor = time.perf_counter(), time.process_time()
            boxes = sum(1 for _ in model.track(copy, text))
            wall, processor = time.perf_counter() - wall, time.process_time() - processor
            print(
                f"{copy.stem}, for each second of clip: {wall / seconds:.2f} s, "
                f"{looks.count / seconds:.2f} looks, {processor / seconds:.2f} core-seconds, of "
                f"which {(processor - looks.seconds) / seconds:.2f} outside the model; "
                f"{boxes} boxes in all"
            )


@app.command()
def accuracy(manifest: Path, effort: str = "normal", threshold: float | None = None) -> None:
    """The share of frames with a right box. Unlike in `groundling eval`, "not here" is on."""
    model = groundling.load(effort=effort, cache_features=True)
    looks, seconds = Looks(model), 0.0
    rows = [json.loads(line) for line in manifest.read_text("utf-8").splitlines()]
    names = sorted({row["file_name"] for row in rows})
    halves: tuple[list[bool], list[bool]] = [], []
    for row in rows:
        clip = manifest.parent / row["file_name"]
        seconds += clip_info(clip).duration
        best: dict[int | None, tuple[float, ...]] = {}
        for match in model.track(clip, row["text"], threshold=threshold):
            best.setdefault(match.frame, match.box)
        boxes = [(best.get(each["frame"], (0, 0, 0, 0)), each["boxes"]) for each in row["truth"]]
        right = [iou(np.array([box]), np.array(truth)).max() >= 0.5 for box, truth in boxes]
        halves[names.index(row["file_name"]) % 2].extend(right)
        print(f"{sum(right):3} of {len(right):3} frames: {row['text']}", flush=True)
    print(
        f"{np.mean(halves[0] + halves[1]):.1%} of frames; {np.mean(halves[0]):.1%} of the "
        f"development half and {np.mean(halves[1]):.1%} of the other; "
        f"{looks.count / seconds:.2f} looks for each second of clip"
    )


@app.command()
def training(field: Path, unrelated: Path, cues: int = 150, method: str = "default") -> None:
    """Train on clips in which one frame of each cue is a captioned photo from FIELD.

    The cue's other frames are photos from UNRELATED. Both folders hold a train.jsonl, and FIELD
    a test.jsonl.
    """
    chance = random.Random(0)
    captioned = chance.sample(list(captions(field).items()), cues)
    fillers = chance.sample(list(captions(unrelated)), cues * (FRAMES_A_CUE - 1))
    with tempfile.TemporaryDirectory() as folder:
        clips = Path(folder) / "clips"
        clips.mkdir()
        for first in range(0, cues, CUES_A_CLIP):
            shown: list[Path] = []
            subtitles = pysubs2.SSAFile()
            for photo, caption in captioned[first : first + CUES_A_CLIP]:
                start = 1000 * len(shown)  # milliseconds, at one frame a second
                frames = [photo, *(fillers.pop() for _ in range(FRAMES_A_CUE - 1))]
                shown += chance.sample(frames, len(frames))
                subtitles.append(pysubs2.SSAEvent(start, 1000 * len(shown), text=caption))
            write_clip(clips / f"{first}.mp4", map(Image.open, shown), TRAINING_SIZE, rate=1)
            subtitles.save(str(clips / f"{first}.srt"))

        for stage, settings in ("before", {"epochs": 0}), ("after", {}):
            if stage == "before" and method == "default":
                model = groundling.load()
            else:
                settings = {"frames": FRAMES_A_CUE, **settings}
                model = groundling.train(
                    clips, Path(folder) / stage, method=method, settings=settings
                )
            report = groundling.evaluate(field / "test.jsonl", model, mean_ap=False)
            print(
                f"{method}, {stage} training on {cues} cues: {report.overall.accuracy:.1%} of the "
                f"test queries, and {report.other_half.accuracy:.1%} outside the development half"
            )


def captions(folder: Path) -> dict[Path, str]:
    """One caption for each training photo."""
    rows = map(json.loads, (folder / "train.jsonl").read_text("utf-8").splitlines())
    return {folder / row["file_name"]: row["text"] for row in rows}


def write_clip(
    path: Path, pictures: Iterable[Image.Image], size: tuple[int, int], rate: int
) -> None:
    with av.open(str(path), "w") as file:
        # On one thread, the same pictures give the same frames, whose features may be cached.
        stream = file.add_stream("libx264", rate, {"preset": "veryfast", "threads": "1"})
        stream.width, stream.height = size
        for picture in pictures:
            file.mux(stream.encode(av.VideoFrame.from_image(ImageOps.pad(picture, size))))
        file.mux(stream.encode())


if __name__ == "__main__":
    app()
