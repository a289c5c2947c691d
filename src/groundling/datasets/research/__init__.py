"""The texts of research datasets in their native layouts. Their boxes are read in `truth`."""

from pathlib import Path

from groundling.datasets.locate import named_table
from groundling.datasets.research import activitynet, flickr30k, refcoco, youcook2
from groundling.datasets.research.videos import Videos

READERS = {
    "refcoco": refcoco.read_examples,
    "flickr30k": flickr30k.read_examples,
    "youcook2": youcook2.read_examples,
    "activitynet": activitynet.read_examples,
}


def recognise(folder: Path, need_files: bool = True) -> str | None:
    """The key in `READERS` for the dataset that `folder` holds, if it is one."""
    if refcoco.schemes(folder):
        return "refcoco"
    if (folder / "Sentences").is_dir() and flickr30k.splits(folder):
        return "flickr30k"
    for name, layout in (("youcook2", youcook2), ("activitynet", activitynet)):
        if layout.caption_files(folder):
            # Annotations without their videos give way to a manifest of extracted frames.
            has_manifest = named_table(folder, "train") or named_table(folder, "test")
            return None if need_files and has_manifest and not Videos(folder).paths else name
    return None
