"""Reads manifests, folders and research layouts as one type of example.

True boxes are in `groundling.datasets.truth`, which nothing here imports.
"""

from groundling.datasets.example import Dataset, Example, Skipped, SourceFile
from groundling.datasets.reading import read_dataset

__all__ = ["Dataset", "Example", "Skipped", "SourceFile", "read_dataset"]
