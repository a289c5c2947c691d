"""SAM 2's published checkpoints, which also hold a memory for video that is not used here."""

from groundling.backbones.sources.sam2 import Sam2

SOURCE = Sam2
