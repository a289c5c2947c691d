"""The boxes of Flickr30k Entities."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from groundling.datasets.example import Skipped
from groundling.datasets.research.flickr30k import Caption, read_captions, splits
from groundling.datasets.truth.benchmark import Benchmark, Case, Target, as_boxes
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting, read_text

Chains = dict[str, np.ndarray]  # chain id -> (N, 4)


def read(folder: Path, split: str | None) -> Benchmark:
    """A target for each phrase whose chain has a box."""
    split = split or ("val" if "val" in splits(folder) else "test")
    benchmark = Benchmark("flickr30k_entities", split, "flickr30k", [])
    for item in _captions_with_chains(folder, split):
        if isinstance(item, Skipped):
            benchmark.skipped.append(item)
            continue
        (example, image_id, number, mentions), chains = item
        boxed = [mention for mention in mentions if mention.chain in chains]
        targets = tuple(
            Target(
                example.text[slice(*span)], chains[chain], span, types[0], slot=slot, types=types
            )
            for slot, (span, chain, types) in enumerate(boxed)
        )
        if targets:
            ids: dict[str, str | int] = {"image_id": image_id, "sentence_id": number}
            benchmark.cases.append(Case(example, targets, ids))
    return benchmark


def candidates(folder: Path, split: str | None) -> dict[str, list[np.ndarray]]:
    """Every box of every photo in a split, or in all of them."""
    return {
        item[0].example.source.name: list(item[1].values())
        for part in ([split] if split else splits(folder))
        for item in _captions_with_chains(folder, part)
        if not isinstance(item, Skipped)
    }


def _captions_with_chains(folder: Path, split: str) -> Iterator[tuple[Caption, Chains] | Skipped]:
    read_chains = lru_cache(maxsize=1)(_read_chains)  # a photo's captions come together
    for caption in read_captions(folder, split):
        if isinstance(caption, Skipped):
            yield caption
            continue
        try:
            yield caption, read_chains(folder / "Annotations" / f"{caption.image_id}.xml")
        except GroundlingError as error:
            yield Skipped(caption.example.source.name, str(error))


def _read_chains(path: Path) -> Chains:
    chains = defaultdict(list)
    with expecting(path, "a Flickr30k Entities annotation"):
        try:
            root = ElementTree.fromstring(read_text(path))
        except ElementTree.ParseError as error:
            raise ValueError(error) from error
        for thing in root.iterfind("object"):
            if (box := thing.find("bndbox")) is not None:
                edges = [float(box.findtext(edge, "")) for edge in ("xmin", "ymin", "xmax", "ymax")]
                for name in thing.iterfind("name"):
                    chains[(name.text or "").strip()].append(edges)
        chains.pop("0", None)  # the chain of phrases that nobody annotated
        return {chain: as_boxes(boxes) - 1 for chain, boxes in chains.items()}
