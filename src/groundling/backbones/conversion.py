"""Exports a PyTorch network to OpenVINO, and quantises it."""

import logging
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import nncf
import numpy as np
import openvino as ov
import torch
from nncf.quantization.advanced_parameters import (
    AdvancedQuantizationParameters,
    AdvancedSmoothQuantParameters,
    OverflowFix,
)
from PIL import Image

from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.networks import NETWORKS
from groundling.backbones.proposals import owl_square
from groundling.progress import say

# Public-domain photos. They only set the ranges of 8-bit activations; nothing is learned from them.
CALIBRATION_PHOTOS = Path(__file__).parent.parent / "photos"

# Layers that cost little and lose much in 8 bits: inputs, heads and DETR's small transformer.
KEPT_IN_FLOAT = {
    "owl-image": r".*(_head|\.embeddings)\b.*",
    "siglip-image": r".*\.(head|embeddings)\b.*",
    "detr-image": r".*(model\.(encoder|decoder|position_emb)|bbox_predictor|class_labels).*",
}


def export(
    module: torch.nn.Module, example: Sequence[np.ndarray], shapes: Sequence[Sequence[int]]
) -> ov.Model:
    """Trace `module` on `example`. In `shapes`, -1 marks a size that may vary."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of every check on a size
        return ov.convert_model(
            module.eval(),
            example_input=tuple(torch.tensor(array) for array in example),
            input=[ov.PartialShape(list(shape)) for shape in shapes],
        )


def convert_backbone(
    network: str, checkpoint: Checkpoint, quantise: bool, full_range: bool
) -> ov.Model:
    """`full_range` says that the processor can sum 8-bit products without saturating."""
    say(f"Preparing {network} of {checkpoint.name} for this processor. This happens once.")
    module = NETWORKS[network](checkpoint)
    nncf.set_log_level(logging.ERROR)
    with redirect_stdout(sys.stderr):  # NNCF draws its progress bars on standard output
        if network.endswith("-text"):
            model = export(module, [np.arange(16).reshape(2, 8)], [(-1, -1)])
            return nncf.compress_weights(model) if quantise else model
        if network == "siglip-pool":
            width = module.get_parameter("head.probe").shape[-1]
            example = [np.ones((5, width), np.float32), np.ones((3, 5), np.float32)]
            return export(module, example, [(-1, width), (-1, -1)])

        views = _calibration_views(_calibration_width(network, checkpoint))
        model = export(module, views[:1], [(-1, -1, -1, 3)])
        return _quantise(model, network, views, full_range) if quantise else model


def _calibration_width(network: str, checkpoint: Checkpoint) -> int:
    if network == "owl-image":
        return owl_square(checkpoint)[0]
    return 640 if network == "detr-image" else 320


def _calibration_views(width: int) -> list[np.ndarray]:
    """Each photo whole and, as crops and tiles will be, enlarged: (1, H, W, 3) each."""
    views = []
    for index, path in enumerate(sorted(CALIBRATION_PHOTOS.glob("*.jpg"))):
        with Image.open(path) as photo:
            views.append(photo.resize((width, width * 3 // 4)))
            if index % 3 == 0:
                middle = np.array([0.3, 0.3, 0.7, 0.7]) * (photo.size * 2)
                views.append(photo.resize((width * 3 // 4, width), box=tuple(middle)))
    return [np.array(view)[None] for view in views]


def _quantise(model: ov.Model, network: str, views: list[np.ndarray], full_range: bool) -> ov.Model:
    return nncf.quantize(
        model,
        nncf.Dataset(views),
        subset_size=len(views),
        model_type=None if network == "detr-image" else nncf.ModelType.TRANSFORMER,
        ignored_scope=nncf.IgnoredScope(patterns=[KEPT_IN_FLOAT[network]]),
        advanced_parameters=AdvancedQuantizationParameters(
            overflow_fix=OverflowFix.DISABLE if full_range else OverflowFix.ENABLE,
            # NNCF's own 0.95 more than doubles the error of SigLIP's embeddings.
            smooth_quant_alphas=AdvancedSmoothQuantParameters(matmul=0.75),
        ),
    )
