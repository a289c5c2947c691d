"""Exports a PyTorch network to OpenVINO, and quantises it."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import openvino as ov
import torch
from PIL import Image

from groundling import sample_photos
from groundling.backbones.networks import FeatureNetwork, ImageNetwork, Network, TextNetwork
from groundling.backbones.pointwise import floats_as_convolutions, quantised_as_convolutions
from groundling.backbones.torch_modules import Modules

# PyTorch takes a size of 1 in an example for a constant, so an example's sizes are larger.
EXAMPLE_SIZE = 5


def convert(network: Network, quantise: bool, has_vnni: bool) -> ov.Model:
    if isinstance(network, FeatureNetwork):
        sizes = [[EXAMPLE_SIZE if n < 0 else n for n in shape] for shape in network.shapes]
        return _export(network, [np.ones(size, np.float32) for size in sizes], network.shapes)[0]
    if isinstance(network, TextNetwork):
        model, _ = _export(network, [np.arange(16, dtype=np.int64).reshape(2, 8)], [(-1, -1)])
        # With VNNI, OpenVINO quantises a text's activations by itself. A few tokens gain nothing.
        return _quantise_text(model, network.is_padded and not has_vnni) if quantise else model
    assert isinstance(network, ImageNetwork)
    views = _calibration_views(network)
    # Smaller than the largest input, which the exporter could take for the only one.
    example, shape = views[0][:, ::2, ::2].repeat(2, axis=0), (-1, -1, -1, 3)
    if network.is_square:
        example, shape = views[0], views[0].shape
    model, program = _export(network, [example], [shape])
    if not quantise:
        return model
    model = _quantise(model, network, _nodes_in(program, network.kept_in_float), views, has_vnni)
    return model if has_vnni else quantised_as_convolutions(model)


def _export(
    network: Network, example: Sequence[np.ndarray], shapes: Sequence[Sequence[int]]
) -> tuple[ov.Model, torch.export.ExportedProgram]:
    """In `shapes`, -1 marks a size that may vary."""
    auto = torch.export.Dim.AUTO
    varying = tuple({axis: auto for axis, size in enumerate(s) if size < 0} for s in shapes)
    inputs = tuple(torch.tensor(array) for array in example)
    # NNCF imports PyTorch's extension builder, which complains on a machine without CUDA.
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the libraries' own deprecations
        module = Modules().build(network)
        program = torch.export.export(module, inputs, dynamic_shapes=(varying,), strict=False)
        return ov.convert_model(program, input=[ov.PartialShape(list(s)) for s in shapes]), program


def _nodes_in(program: torch.export.ExportedProgram, submodules: Sequence[str]) -> list[str]:
    """The names of the operations that run in submodules whose paths contain one of these."""
    return [
        node.name
        for node in program.graph.nodes
        for path, _ in node.meta.get("nn_module_stack", {}).values()
        if any(f".{submodule}." in f".{path}." for submodule in submodules)
    ]


def _calibration_views(network: ImageNetwork) -> list[np.ndarray]:
    """Each photo whole and, as crops and tiles will be, enlarged: (1, H, W, 3) each.

    They only set the ranges of 8-bit activations. Nothing is learned from them.
    """
    views, width = [], network.usual_width
    short = width if network.is_square else width * 3 // 4
    for index, path in enumerate(sample_photos.PHOTOS):
        with Image.open(path) as photo:
            views.append(photo.resize((width, short)))
            if index % 3 == 0:
                middle = np.array([0.3, 0.3, 0.7, 0.7]) * (photo.size * 2)
                views.append(photo.resize((short, width), box=tuple(middle)))
    return [np.array(network.pad(view) if network.pad else view)[None] for view in views]


def _quantise_text(model: ov.Model, as_convolutions: bool) -> ov.Model:
    import nncf

    with _quiet_nncf():
        if not as_convolutions:
            return nncf.compress_weights(model)
        words_only = nncf.IgnoredScope(types=["MatMul"])
        return floats_as_convolutions(nncf.compress_weights(model, ignored_scope=words_only))


def _quantise(
    model: ov.Model,
    network: ImageNetwork,
    kept_in_float: list[str],
    views: list[np.ndarray],
    has_vnni: bool,
) -> ov.Model:
    import nncf

    # OpenVINO names each of its nodes "<PyTorch's node>/<operator>/<type>".
    kept, nodes = set(kept_in_float), [node.friendly_name for node in model.get_ops()]
    ignored = [name for name in nodes if name.partition("/")[0] in kept]
    with _quiet_nncf():
        return nncf.quantize(
            model,
            nncf.Dataset(views),
            subset_size=len(views),
            model_type=nncf.ModelType.TRANSFORMER if network.is_transformer else None,
            ignored_scope=nncf.IgnoredScope(names=ignored),
            advanced_parameters=nncf.AdvancedQuantizationParameters(
                # Without VNNI, sums of products saturate unless the weights keep to 7 bits.
                overflow_fix=nncf.OverflowFix.DISABLE if has_vnni else nncf.OverflowFix.ENABLE,
                # NNCF's own 0.95 more than doubles the error of SigLIP's embeddings.
                smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=0.75),
            ),
        )


@contextmanager
def _quiet_nncf() -> Iterator[None]:
    """NNCF has no switch for its progress bars, which it draws on Rich's shared console."""
    import nncf
    import rich

    nncf.set_log_level(logging.ERROR)
    console = rich.get_console()
    was_quiet, console.quiet = console.quiet, True
    try:
        with warnings.catch_warnings(action="ignore"):  # of its own deprecations
            yield
    finally:
        console.quiet = was_quiet
