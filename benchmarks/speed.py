"""The default model beside its peers, taking turns on the same photos. Run it on a quiet machine.

    python benchmarks/speed.py MANIFEST [PART...] [--photos 12]

MANIFEST has photos with several referring expressions each, such as RefCOCO's. The peer is the
transformers pipeline with OWL-ViT. The parts are questions, sizes, interfaces, papers, processes,
training and first_run. Each row gives the ratio of the mean times, and the quartiles of the ratios
of single turns.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import groundling
from groundling.backbones.source import CropSource, Source, TextSource, transformer_multiply_adds
from groundling.datasets import read_dataset

STOCK_SCRIPT = """
import sys
from transformers import pipeline
print(pipeline("zero-shot-object-detection", model=sys.argv[1])(sys.argv[2], [sys.argv[3]]))
"""
THINGS = "man woman dog table cup chair hat shirt window plate".split()  # noqa: SIM905
COLOURS = "red blue green white black brown grey pink yellow purple orange tan".split()  # noqa: SIM905
NOT_IN_COCO = (
    "helmet", "the lamp", "window", "a tree", "shoe", "the wheel", "plate", "a door", "sign",
    "the fence", "towel", "a basket", "pillow", "the shelf", "flag", "a bucket",
)  # fmt: skip
SMALL, LARGE = (640, 480), (4000, 3000)
WARM_UP = 2  # turns that load the models, and are not counted
COPIES = itertools.count()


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


class Meter:
    """Counts the backbones' multiply-adds, which are the same on any machine."""

    def __init__(self):
        self.total = 0
        self._count(Source, "see", lambda s, views: sum(s.multiply_adds(*v) for v in views))
        self._count(TextSource, "embed_texts", lambda s, said: sum(map(s.text_multiply_adds, said)))
        self._count(CropSource, "embed_crops", self._of_crops)

    def _count(self, owner, name, cost):
        method = getattr(owner, name)

        def counted(*arguments):
            self.total += cost(*arguments)
            return method(*arguments)

        setattr(owner, name, counted)

    @staticmethod
    def _of_crops(source, photo, boxes, side):
        tokens = (side // source.vision["patch_size"]) ** 2
        return len(boxes) * transformer_multiply_adds(source.vision, tokens)

    def __call__(self, work, *arguments):
        """Seconds, and billions of multiply-adds."""
        before = self.total
        return seconds(work, *arguments), (self.total - before) / 1e9


def fresh(photo, folder, size=None):
    """A copy that no model has seen, so that nothing about it is remembered."""
    image = Image.open(photo).convert("RGB")
    path = folder / f"{next(COPIES)}.jpg"
    (image.resize(size) if size else image).save(path, quality=92, comment=path.name)
    return path


def questions(stock, texts, folder):
    model, best, meter = groundling.load(), groundling.load(effort="best"), Meter()
    turns, work = defaultdict(list), defaultdict(list)
    for number, (photo, (first, *rest)) in enumerate(texts.items()):
        theirs, name = seconds(stock, str(photo), [first]), NOT_IN_COCO[number % len(NOT_IN_COCO)]
        ours = {
            "An expression, on a new photo": meter(model.find, photo, first),
            "The next question": np.mean([meter(model.find, photo, text) for text in rest], axis=0),
            "A name outside COCO, on a new photo": meter(model.find, fresh(photo, folder), name),
            "An expression, at `best`": meter(best.find, photo, first),
        }
        for case, (time_taken, multiply_adds) in ours.items():
            if number >= WARM_UP:
                turns[case].append((theirs, time_taken))
                work[case].append(multiply_adds)
    for case, pairs in turns.items():
        report(f"{case} ({np.mean(work[case]):.0f} G multiply-adds): pipeline / `find`", pairs)


def sizes(stock, texts, folder):
    model, turns = groundling.load(), defaultdict(list)
    model.find(fresh(next(iter(texts)), folder), "the red cup")
    for photo, colour in zip(list(texts)[:4], COLOURS, strict=False):
        for case, text in ("Something found", "left"), ("Something absent", "the giraffe"):
            pair = [
                seconds(model.find, fresh(photo, folder, size), text) for size in (LARGE, SMALL)
            ]
            turns[f"{case}: 12 megapixels / 640x480"].append(pair)
        captions = ", ".join(f"a {colour} {thing}" for thing in THINGS), f"a {colour} bottle"
        pair = [seconds(model.ground, fresh(photo, folder, SMALL), each) for each in captions]
        turns["`ground`: 10 new phrases / 1"].append(pair)
    for case, pairs in turns.items():
        report(case, pairs)


def interfaces(stock, texts, folder):
    """The same question on new photos, through each way in. Each is timed on few and on more."""
    from starlette.testclient import TestClient

    from groundling.web.app import make_app

    model, text = groundling.load(), "the person on the left"
    client = TestClient(make_app(model, None), base_url="http://127.0.0.1")

    def evaluate(photos, out):
        truth = [{"phrase": text, "boxes": [[0, 0, 99, 99]]}]
        rows = [json.dumps({"file_name": p.name, "text": text, "truth": truth}) for p in photos]
        (photos[0].parent / "test.jsonl").write_text("\n".join(rows))
        groundling.evaluate(photos[0].parent / "test.jsonl", model)

    def serve(photos, out):
        for photo in photos:
            sent = client.post(
                "/api/find", data={"text": text}, files={"photo": photo.read_bytes()}
            )
            sent.raise_for_status()

    ways = {
        "`find`": lambda photos, out: [model.find(photo, text) for photo in photos],
        "`find_many`": lambda photos, out: list(model.find_many(photos, text)),
        "`eval`": evaluate,
        "`serve`": serve,
        "`label`": lambda photos, out: groundling.label(
            photos[0].parent, out, model=model, classes=THINGS[:2]
        ),
    }
    theirs = np.mean([seconds(stock, str(photo), [text]) for photo in list(texts)[:4]][1:])
    for name, way in ways.items():
        for turn, count in enumerate([1, 2, len(texts)]):
            batch = Path(tempfile.mkdtemp(dir=folder))
            photos = [fresh(photo, batch) for photo in list(texts)[:count]]
            ours = seconds(way, photos, Path(f"{batch}-out"))
            if turn:  # the first loads what it needs
                report(f"{count} photos: pipeline / {name}", [(count * theirs, ours)])


def papers(stock, texts, folder):
    rows = [{"file_name": str(p.resolve()), "text": t} for p, said in texts.items() for t in said]
    (folder / "papers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for method in "dtmr", "icr":
        model = groundling.train(folder / "papers.jsonl", folder / method, method=method)
        turns = [
            (
                seconds(stock, str(photo), said[:1]),
                seconds(model.find, fresh(photo, folder), said[0]),
            )
            for photo, said in list(texts.items())[:4]
        ]
        report(f"An expression, on a new photo: pipeline / `{method}`", turns[1:])


def processes(stock, texts, folder):
    owl = stock.model.name_or_path
    python, command = sys.executable, (sys.executable, "-m", "groundling")
    turns = defaultdict(list)
    for photo, (text, *_) in list(texts.items())[:3]:
        whole = seconds(run, python, "-c", STOCK_SCRIPT, owl, photo, text)
        torch = seconds(run, python, "-c", "import torch")
        ours = {
            "Whole process: pipeline / `groundling find`": (whole, (*command, "find", photo, text)),
            "`import torch` / `groundling --help`": (torch, (*command, "--help")),
            "`import torch` / `import groundling`": (torch, (python, "-c", "import groundling")),
        }
        for case, (theirs, words) in ours.items():
            turns[case].append((theirs, seconds(run, *words)))
    for case, pairs in turns.items():
        report(case, pairs)
    memory = peak_memory("find", photo, "the red cup next to a lantern")[1]
    print(f"|Peak memory of `groundling find`, in GB||{memory:.2f}|||")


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


def training(stock, texts, folder):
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


def first_run(stock, texts, folder):
    photo, (text, *_) = next(iter(texts.items()))
    empty = os.environ | {"GROUNDLING_CACHE": str(folder / "empty")}
    taken, memory = peak_memory("find", photo, text, env=empty)
    print(f"|First run, after downloads, in {memory:.1f} GB||{taken:.0f}|||")


PARTS = questions, sizes, interfaces, papers, processes, training, first_run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--photos", type=int, default=12)
    arguments = parser.parse_args()
    said = defaultdict(list)
    for example in read_dataset(arguments.manifest).examples:
        said[example.source.path].append(example.text)
    usable = [(photo, list(dict.fromkeys(s))[:5]) for photo, s in said.items() if len(set(s)) > 1]
    texts = dict(usable[: arguments.photos + WARM_UP])

    from transformers import pipeline

    owl = str(groundling.load().encoder.backbones.owl.folder)
    stock = pipeline("zero-shot-object-detection", model=owl)
    print("|Case|First|Second|Ratio|Quartiles|\n|-|-|-|-|-|")
    with tempfile.TemporaryDirectory() as name:
        os.environ["GROUNDLING_FEATURES"] = str(Path(name) / "features")
        for part in PARTS:
            if part.__name__ in arguments.parts or not arguments.parts:
                part(stock, texts, Path(name))


if __name__ == "__main__":
    main()
