"""How fast clips are tracked, and what training on subtitled clips gains.

python benchmarks/video.py speed ../shared/data/everyday/dog.mp4 "the dog"
python benchmarks/video.py training ../shared/data/aerial ../shared/data/youcook2
"""

import json
import random
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import av
import pysubs2
import typer
from PIL import Image, ImageOps

import groundling
from groundling.media.clips import clip_info, stream_frames

CUES_A_CLIP, FRAMES_A_CUE, TRAINING_SIZE = 5, 3, (768, 576)

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def speed(clip: Path, text: str) -> None:
    """Time the clip's frames at 30 fps in three sizes. A factor below 1 beats real time."""
    model = groundling.load()
    model.encoder.prepare()
    model.find(Image.new("RGB", (640, 360)), text)  # the first call at a shape is slower
    with tempfile.TemporaryDirectory() as folder:
        for size in (640, 360), (1280, 720), (1920, 1080):
            copy = Path(folder) / f"{size[1]}p.mp4"
            write_clip(copy, (f.photo.pixels() for f in stream_frames(clip)), size, rate=30)
            seconds = clip_info(copy).duration
            wall, processor = time.perf_counter(), time.process_time()
            boxes = sum(1 for _ in model.track(copy, text))
            wall, processor = time.perf_counter() - wall, time.process_time() - processor
            print(
                f"{copy.stem}: {seconds:.1f} s of clip in {wall:.1f} s, real-time factor "
                f"{wall / seconds:.2f}; {processor / seconds:.2f} core-seconds a second; "
                f"{boxes} boxes"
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
