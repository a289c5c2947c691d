"""Rewrites a quantised transformer's linear layers as pointwise convolutions.

Without VNNI, OpenVINO's 8-bit convolutions run twice as fast as its 8-bit matrix products. The
sums are the same, so this comes after quantisation and costs no accuracy.
"""

import numpy as np
import openvino as ov
import openvino.opset13 as ops

# What may lie between two linear layers, and works as well on (B, C, N) as on (B, N, C).
ELEMENTWISE = {"Add", "Multiply", "Gelu", "Swish", "FakeQuantize"}


def as_convolutions(model: ov.Model) -> ov.Model:
    """Changes `model` in place. An MLP stays channels first from end to end."""
    channels_first: dict[str, ov.Node] = {}  # (B, C, N), by the name of its transpose
    for node in model.get_ordered_ops():
        if not node.inputs():
            continue
        source, *others = (each.get_node() for each in node.input_values())
        tokens, users = channels_first.get(source.name), node.output(0).get_target_inputs()
        if _is_quantised_linear(node):
            weights = ops.reshape(others[0], [*others[0].get_output_shape(0), 1], False)
            result = ops.convolution(tokens or _transposed(source), weights, [1], [0], [0], [1])
        elif tokens and node.get_type_name() in ELEMENTWISE and all(map(_is_constant, others)):
            node.set_arguments([tokens, *map(_as_column, others)])
            node.validate_and_infer_types()
            result = node
        else:
            continue
        restored = _transposed(result)
        channels_first[restored.name] = result
        for user in users:
            user.replace_source_output(restored.output(0))
    model.validate_nodes_and_infer_types()
    return model


def _is_quantised_linear(node: ov.Node) -> bool:
    """(B, N, C) activations, times weights (O, C) that are integers with a scale."""
    return (
        node.get_type_name() == "MatMul"
        and node.get_attributes() == {"transpose_a": False, "transpose_b": True}
        and [len(each.get_partial_shape()) for each in node.inputs()] == [3, 2]
        and node.input_value(1).get_node().get_type_name() == "Multiply"
    )


def _is_constant(node: ov.Node) -> bool:
    return node.get_type_name() == "Constant"


def _as_column(constant: ov.Node) -> ov.Node:
    """One value, or one for each channel."""
    values = constant.get_data()
    return ops.constant(values.reshape(1, -1, 1) if values.size > 1 else values)


def _transposed(tokens: ov.Node) -> ov.Node:
    return ops.transpose(tokens, np.array([0, 2, 1]))
