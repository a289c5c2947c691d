"""Rewrites a transformer's linear layers as 8-bit pointwise convolutions.

Without VNNI, OpenVINO runs those twice as fast as it runs 8-bit matrix products, or floats.
"""

from collections.abc import Callable

import numpy as np
import openvino as ov
import openvino.opset13 as ops

# What may lie between two linear layers, and works as well on (B, C, N) as on (B, N, C).
ELEMENTWISE = {"Add", "Multiply", "Gelu", "Swish", "FakeQuantize"}
MAX_WEIGHT = 63  # with 8 bits, the sum of two products would overflow AVX2's 16

Convolve = Callable[[ov.Node, ov.Node], ov.Node]  # tokens (B, C, N), weights (O, C) -> (B, O, N)


def quantised_as_convolutions(model: ov.Model) -> ov.Model:
    """For a model that is already quantised. The sums are the same, so no accuracy is lost."""
    return _rewrite(model, "Multiply", _convolve)  # its weights are integers times a scale


def floats_as_convolutions(model: ov.Model) -> ov.Model:
    """For a text tower, whose outliers no fixed range holds. Each token gets a range of its own."""
    # Among 8-bit convolutions, OpenVINO would expand the whole 8-bit table of words to floats.
    for node in model.get_ordered_ops():
        if node.get_type_name() == "Gather":
            table, _, axis = (each.get_node() for each in node.input_values())
            if table.get_type_name() == "Convert" and _is_fixed(table):
                node.output(0).replace(_rows(table, node.input_value(1), axis).output(0))
    return _rewrite(model, "Constant", _quantise_and_convolve)


def _rows(table: ov.Node, tokens: ov.Output, axis: ov.Node) -> ov.Node:
    """Looks the tokens up in the table's constants first, and then works out only those rows."""
    if _is_constant(table):
        return ops.gather(table, tokens, axis)
    table.set_arguments([_rows(each.get_node(), tokens, axis) for each in table.input_values()])
    table.validate_and_infer_types()
    return table


def _is_fixed(node: ov.Node) -> bool:
    sources = [each.get_node() for each in node.input_values()]
    return all(map(_is_fixed, sources)) if sources else _is_constant(node)


def _rewrite(model: ov.Model, weights_type: str, convolve: Convolve) -> ov.Model:
    """Changes `model` in place. An MLP stays channels first from end to end."""
    channels_first: dict[str, ov.Node] = {}  # (B, C, N), by the name of its transpose
    for node in model.get_ordered_ops():
        if not node.inputs():
            continue
        source, *others = (each.get_node() for each in node.input_values())
        tokens, users = channels_first.get(source.name), node.output(0).get_target_inputs()
        if _is_linear(node) and others[0].get_type_name() == weights_type:
            result = convolve(tokens or _transposed(source), others[0])
        elif tokens and node.get_type_name() in ELEMENTWISE and all(map(_is_constant, others)):
            node.set_arguments([tokens, *(_as_column(each, _rank(tokens)) for each in others)])
            node.validate_and_infer_types()
            result = node
        else:
            continue
        restored = _transposed(result, back=True)
        channels_first[restored.name] = result
        for user in users:
            user.replace_source_output(restored.output(0))
    model.validate_nodes_and_infer_types()
    return model


def _convolve(tokens: ov.Node, weights: ov.Node) -> ov.Node:
    ones = [1] * (_rank(tokens) - 2)  # tokens may also lie on a grid, as (B, C, H, W)
    kernel = ops.reshape(weights, [*weights.get_output_shape(0), *ones], False)
    return ops.convolution(tokens, kernel, ones, [0] * len(ones), [0] * len(ones), ones)


def _quantise_and_convolve(tokens: ov.Node, weights: ov.Node) -> ov.Node:
    values = weights.get_data()
    steps = np.abs(values).max(axis=1, keepdims=True).clip(1e-12) / MAX_WEIGHT
    integers = ops.constant((values / steps).round().astype(np.int8))
    largest = ops.maximum(ops.reduce_max(ops.abs(tokens), [1], True), np.float32(1e-12))
    low, high = np.float32(-128 / 127), np.float32(1)
    scaled = ops.fake_quantize(ops.divide(tokens, largest), low, high, low, high, 256)
    sums = _convolve(scaled, ops.multiply(ops.convert(integers, np.float32), steps))
    return ops.multiply(sums, largest)


def _is_linear(node: ov.Node) -> bool:
    return (
        node.get_type_name() == "MatMul"
        and node.get_attributes() == {"transpose_a": False, "transpose_b": True}
        and [len(each.get_partial_shape()) for each in node.inputs()] in ([3, 2], [4, 2])
    )


def _is_constant(node: ov.Node) -> bool:
    return node.get_type_name() == "Constant"


def _as_column(constant: ov.Node, rank: int) -> ov.Node:
    """One value, or one for each channel."""
    values = constant.get_data()
    return ops.constant(values.reshape(1, -1, *[1] * (rank - 2)) if values.size > 1 else values)


def _transposed(tokens: ov.Node, back: bool = False) -> ov.Node:
    """With the last axis second, or back again."""
    return ops.transpose(tokens, np.r_[0, np.roll(range(1, _rank(tokens)), -1 if back else 1)])


def _rank(node: ov.Node) -> int:
    return len(node.get_output_partial_shape(0))
