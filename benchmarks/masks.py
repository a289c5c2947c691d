"""How good and how fast masks are. DATA is the folder of sample datasets.

python benchmarks/masks.py found DATA/masks/refcoco.jsonl
python benchmarks/masks.py given DATA/masks/aerial.jsonl
python benchmarks/masks.py clicks DATA/masks/refcoco.jsonl
python benchmarks/masks.py clips DATA/davis
python benchmarks/masks.py speed DATA/masks/refcoco.jsonl
"""

import json
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from scipy.ndimage import distance_transform_edt

import groundling
from groundling.boxes import iou
from groundling.datasets.truth import read_benchmark
from groundling.mask import Mask
from groundling.media.clips import frames_by_index
from groundling.media.photos import open_photo

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def found(manifest: Path, effort: str = "normal") -> None:
    """The IoU of each text's top mask, whether or not its box is right."""
    model, overlaps = groundling.load(effort=effort, cache_features=True), defaultdict(list)
    for outcome in groundling.evaluate(manifest, model, mean_ap=False).outcomes:
        overlaps[outcome.image].append(outcome.mask_overlap)
    report("Top masks", overlaps)


@app.command()
def given(manifest: Path) -> None:
    """The IoU of the mask from each true box, counted once however many texts name it."""
    segmenter, overlaps = groundling.load().segmenter, defaultdict(list)
    for path, things in things_by_photo(manifest).items():
        photo = open_photo(path)
        for box, polygons in things.items():
            mask = segmenter.mask(photo, box)
            overlaps[path].append(mask.iou(Mask.from_polygons(polygons, mask.size)))
    report("Masks from true boxes", overlaps)


@app.command()
def clicks(manifest: Path) -> None:
    """The IoU of the box that a click in review adds, at the innermost pixel of each true mask."""
    segmenter, overlaps = groundling.load().segmenter, defaultdict(list)
    for path, things in things_by_photo(manifest).items():
        photo = open_photo(path)
        for box, polygons in things.items():
            depth = distance_transform_edt(Mask.from_polygons(polygons, photo.size[::-1]).array())
            y, x = np.unravel_index(depth.argmax(), depth.shape)
            added = segmenter.box_at(photo, (x, y)) or (0, 0, 0, 0)
            overlaps[path].append(iou(np.array([added]), np.array([box]))[0, 0])
    report("Boxes from clicks", overlaps)


@app.command()
def clips(folder: Path) -> None:
    """The IoU on each scored frame of test.jsonl, where a frame with no match counts as 0.

    Only those frames get masks, which saves four fifths of the time of `track(masks=True)`.
    """
    model = groundling.load(cache_features=True)
    overlaps = {"Threshold 0": defaultdict(list), "Default threshold": defaultdict(list)}
    for row in map(json.loads, (folder / "test.jsonl").read_text().splitlines()):
        clip = folder / row["file_name"]
        tracked = {
            name: {x.frame: x for x in reversed(list(model.track(clip, row["text"], threshold=at)))}
            for name, at in zip(overlaps, (0, None), strict=True)
        }
        for frame in frames_by_index(clip, [entry["frame"] for entry in row["truth"]]):
            file = folder / "masks" / clip.stem / f"{frame.index:05}.png"
            truth = Mask.from_array(np.asarray(Image.open(file).convert("L")) > 0)
            for name, matches in tracked.items():
                match = matches.get(frame.index)
                mask = match and model.segmenter.mask(frame.photo, match.box)
                overlaps[name][clip].append(mask.iou(truth) if mask else 0)
    for name, by_clip in overlaps.items():
        report(name, by_clip)


@app.command()
def speed(manifest: Path, photos: int = 6) -> None:
    """Three masks on a new photo, from its file to full-size arrays, in turns with transformers."""
    import torch
    from transformers import Sam2Model, Sam2Processor

    model = groundling.load()
    model.segmenter.prepare()
    folder = model.stored.backbones.sam.folder
    stock, processor = Sam2Model.from_pretrained(folder), Sam2Processor.from_pretrained(folder)

    @torch.inference_mode()
    def theirs(path, boxes):
        inputs = processor(
            Image.open(path).convert("RGB"), input_boxes=[boxes], return_tensors="pt"
        )
        logits = stock(**inputs, multimask_output=False).pred_masks
        return processor.post_process_masks(logits, inputs["original_sizes"])

    def ours(path, boxes):
        photo = open_photo(path)
        return [model.segmenter.mask(photo, box).array() for box in boxes]

    turns = []  # (photo, side, clock)
    crowded = [pair for pair in things_by_photo(manifest).items() if len(pair[1]) >= 3]
    for path, things in crowded[: photos + 1]:
        boxes = [list(box) for box in things][:3]
        turns.append([timed(side, path, boxes) for side in (theirs, ours)])
    means = np.mean(turns[1:], axis=0)  # the first turn warms both up
    for clock, (slow, fast) in zip(["Seconds", "Core-seconds"], means.T, strict=True):
        print(f"{clock}: transformers {slow:.2f}, groundling {fast:.2f}, {slow / fast:.1f}x")


def timed(work, *arguments):
    start = np.array([time.perf_counter(), time.process_time()])
    work(*arguments)
    return [time.perf_counter(), time.process_time()] - start


def things_by_photo(manifest):
    """Each photo's true boxes, with their outlines."""
    things = defaultdict(dict)
    for case in read_benchmark(manifest).cases:
        for target in case.targets:
            boxes = map(tuple, target.boxes.tolist())
            things[case.example.source.path] |= dict(zip(boxes, target.polygons, strict=True))
    return things


def report(name, overlaps):
    """`overlaps` has a list for each file. Every other one by name is of the development half."""
    files = [overlaps[file] for file in sorted(overlaps, key=str)]
    whole, development, other = map(np.concatenate, (files, files[::2], files[1::2]))
    halves = f"development half {development.mean():.1%}, other half {other.mean():.1%}"
    print(f"{name}: mean IoU {whole.mean():.1%} of {len(whole)}; {halves}")


if __name__ == "__main__":
    app()
