"""The papers' datasets under a folder, each with the splits that its paper uses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from groundling.datasets import read_dataset
from groundling.datasets.research.refcoco import schemes
from groundling.errors import GroundlingError


@dataclass(frozen=True)
class Setup:
    """Where a model learns, and where it is scored."""

    training: Path
    test: Path
    training_split: str | None = None
    test_split: str | None = None
    true_candidates: bool = False  # the annotated boxes are the candidates, in both


def refcoco_setups(data: Path) -> Iterator[tuple[str, Setup]]:
    """A dataset with no training split is scored with the model of the first that has one."""
    fallback = None
    for folder in _folders(data, "refcoco"):
        if not schemes(folder):
            continue
        # Mi et al. use the unc splits, and google's for RefCOCOg.
        scheme = next(each for each in ("unc", "google", "umd") if each in schemes(folder))
        own = Setup(folder, folder, f"{scheme}:train")
        training = own if _has_split(folder, f"{scheme}:train") else fallback
        fallback = fallback or training
        for part in ("val", "testA", "testB"):
            if training and _has_split(folder, split := f"{scheme}:{part}"):
                yield f"{folder.name} {part}", replace(training, test=folder, test_split=split)


def video_setups(data: Path) -> Iterator[tuple[str, Setup]]:
    for folder in _folders(data, "youcook2"):
        yield folder.name, Setup(folder, folder)
    for folder in _folders(data, "activitynet"):
        if _has_split(folder, "train"):  # Chen et al. test on a random half of the validation set
            for split in ("val-half:0", "test-half:0"):
                yield f"{folder.name} {split}", Setup(folder, folder, test_split=split)


def _folders(data: Path, prefix: str) -> list[Path]:
    """`data` itself, and the folders up to two levels under it, whose names start so."""
    found = [data, *sorted(data.glob("*/")), *sorted(data.glob("*/*/"))]
    return [folder for folder in found if folder.name.lower().startswith(prefix)]


def _has_split(folder: Path, split: str) -> bool:
    try:
        read_dataset(folder, split=split, need_files=False)
    except GroundlingError:
        return False
    return True
