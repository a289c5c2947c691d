"""The default model beside its peers, taking turns on the same photos. Run it on a quiet machine.

    python benchmarks/speed.py MANIFEST [--photos 12]

MANIFEST has photos with several referring expressions each, such as RefCOCO's. The peers are the
transformers pipeline with OWL-ViT, and groundling's own backbones in PyTorch fp32. Each row gives
the ratio of the mean times, and the quartiles of the ratios of single turns.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import groundling
from groundling.datasets import read_dataset

STOCK_SCRIPT = """
import sys
from transformers import pipeline
print(pipeline("zero-shot-object-detection", model=sys.argv[1])(sys.argv[2], [sys.argv[3]]))
"""
THINGS = "man woman dog table cup chair hat shirt window plate".split()  # noqa: SIM905
COLOURS = "red blue green white black brown grey pink yellow purple orange tan".split()  # noqa: SIM905


def seconds(work, *arguments, **options):
    time.sleep(0.05)  # the last turn's threads spin for a moment before they sleep
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def run(*command, **options):
    subprocess.run([*map(str, command)], check=True, capture_output=True, **options)


def report(case, turns):
    """`turns` holds pairs of times, and the ratio is the first to the second."""
    first, second = np.array(turns).T
    low, high = np.percentile(first / second, [25, 75])
    ratio = f"{first.mean() / second.mean():.2f}x|{low:.2f} to {high:.2f}"
    print(f"|{case}|{first.mean():.3f}|{second.mean():.3f}|{ratio}|", flush=True)


def questions(model, stock, texts):
    reference = groundling.load(runtime="torch")
    turns = defaultdict(list)
    for number, (photo, (first, *rest)) in enumerate(texts.items()):
        theirs, ours = seconds(stock, str(photo), [first]), seconds(model.find, photo, first)
        later = np.mean([seconds(model.find, photo, text) for text in rest])
        plain = seconds(reference.find, photo, first)
        if number >= 2:  # the first turns load the models
            turns["New photo: pipeline / `find`"].append((theirs, ours))
            turns["Next question: pipeline / `find`"].append((theirs, later))
            turns["New photo: our backbones in fp32 / `find`"].append((plain, ours))
    for case, pairs in turns.items():
        report(case, pairs)


def larger_inputs(model, photos, folder):
    turns = defaultdict(list)
    for photo, colour in zip(photos, COLOURS, strict=False):
        image = Image.open(photo).convert("RGB")
        sizes = {"large": (4000, 3000), "small": (640, 480), "ten": (641, 480), "one": (642, 480)}
        for name, size in sizes.items():
            image.resize(size).save(folder / f"{name}.jpg", quality=92)
        # The same words are found at both sizes without tiling.
        match = model.find(photo, "left", threshold=0)[0]
        if match.score > model.threshold:
            pair = [seconds(model.find, folder / f"{n}.jpg", "left") for n in ("large", "small")]
            turns["12-megapixel JPEG / 640x480"].append(pair)
        ten = ", ".join(f"a {colour} {thing}" for thing in THINGS)
        turns["`ground`: 10 new phrases / 1"].append(
            [
                seconds(model.ground, folder / "ten.jpg", ten),
                seconds(model.ground, folder / "one.jpg", f"a {colour} bottle"),
            ]
        )
    for case, pairs in turns.items():
        report(case, pairs)


def processes(owl, texts):
    python, command = sys.executable, (sys.executable, "-m", "groundling")
    turns = defaultdict(list)
    for photo, (text, *_) in list(texts.items())[:3]:
        stock = seconds(run, python, "-c", STOCK_SCRIPT, owl, photo, text)
        torch = seconds(run, python, "-c", "import torch")
        ours = {
            "Whole process: pipeline / `groundling find`": (stock, (*command, "find", photo, text)),
            "`import torch` / `groundling --help`": (torch, (*command, "--help")),
            "`import torch` / `import groundling`": (torch, (python, "-c", "import groundling")),
        }
        for case, (theirs, words) in ours.items():
            turns[case].append((theirs, seconds(run, *words)))
    for case, pairs in turns.items():
        report(case, pairs)


def labelling(stock, photos, folder):
    model, turns = groundling.load(), []
    model.find(Image.new("RGB", (640, 480)), "bottle")
    for turn in range(3):
        batch = folder / f"photos-{turn}"
        batch.mkdir()
        copies = [shutil.copy(photo, batch) for photo in photos[turn::3]]
        theirs = sum(seconds(stock, copy, THINGS[:2]) for copy in copies)
        out = folder / f"labels-{turn}"
        turns.append(
            (theirs, seconds(groundling.label, batch, out, model=model, classes=THINGS[:2]))
        )
    report("Two classes: pipeline / `label`", turns)


def peak_memory(*command, **options):
    """Seconds and gigabytes of one process. A small one starts it, as children inherit peaks."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", launcher, sys.executable, "-m", "groundling", *map(str, command)]
    start = time.perf_counter()
    done = subprocess.run(words, check=True, capture_output=True, text=True, **options)
    return time.perf_counter() - start, int(done.stdout.split()[-1]) / 1e6


def training(texts, folder):
    """Links to the same photos share cached features, and count as more samples."""
    figures = []
    for copies in 5, 5, 50:  # the first run fills the cache
        rows = []
        for copy in range(copies):
            for photo, said in texts.items():
                if not (link := folder / f"{copy}-{photo.name}").exists():
                    link.symlink_to(photo.resolve())
                rows += [json.dumps({"file_name": link.name, "text": text}) for text in said]
        (folder / "train.jsonl").write_text("\n".join(rows))
        figures.append(peak_memory("train", folder / "train.jsonl", "--out", folder / "model"))
    for index, unit in enumerate(["seconds", "gigabytes"]):
        report(f"`train`: 10x the data / 1x, {unit}", [(figures[2][index], figures[1][index])])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    parser.add_argument("--photos", type=int, default=12)
    arguments = parser.parse_args()
    said = defaultdict(list)
    for example in read_dataset(arguments.manifest).examples:
        said[example.source.path].append(example.text)
    usable = [(photo, list(dict.fromkeys(s))[:5]) for photo, s in said.items() if len(set(s)) > 1]
    texts = dict(usable[: arguments.photos + 2])

    from transformers import pipeline

    model = groundling.load()
    owl = str(model.encoder.backbones.owl.folder)
    stock = pipeline("zero-shot-object-detection", model=owl)
    print("|Case|First|Second|Ratio|Quartiles|\n|-|-|-|-|-|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["GROUNDLING_FEATURES"] = str(folder / "features")
        questions(model, stock, texts)
        larger_inputs(model, texts, folder)
        labelling(stock, list(texts), folder)
        processes(owl, texts)
        training(texts, folder)
        photo, (text, *_) = next(iter(texts.items()))
        print(f"\nPeak memory of `groundling find`: {peak_memory('find', photo, text)[1]:.2f} GB")
        empty = os.environ | {"GROUNDLING_CACHE": str(folder / "empty")}
        first, memory = peak_memory("find", photo, text, env=empty)
        print(f"First run, after downloads: {first:.0f} s and {memory:.1f} GB")


if __name__ == "__main__":
    main()
