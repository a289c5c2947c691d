"""Which tables a folder means."""

from pathlib import Path

from groundling.datasets.folders import walk
from groundling.datasets.tables import TABLE_SUFFIXES


def named_table(folder: Path, stem: str) -> Path | None:
    """The table `folder`/`stem`.jsonl, .csv and so on."""
    tables = (folder / f"{stem}{suffix}" for suffix in TABLE_SUFFIXES)
    return next((table for table in tables if table.is_file()), None)


def split_table(folder: Path, split: str) -> Path | None:
    """`train.jsonl`, or Hugging Face's `train/metadata.jsonl`."""
    return named_table(folder, split) or named_table(folder / split, "metadata")


def metadata_tables(root: Path) -> list[Path]:
    """The Hugging Face metadata files at or under `root`."""
    if table := named_table(root, "metadata"):
        return [table]
    return list(filter(None, (named_table(folder, "metadata") for folder, _ in walk(root))))
