"""Linear layers as convolutions give what NumPy gives for the plain matrix products."""

import numpy as np
import openvino as ov
import openvino.opset13 as ops
import pytest

from groundling.backbones.pointwise import floats_as_convolutions, quantised_as_convolutions

WIDTH, HIDDEN, STEP = 24, 40, np.float32(1 / 200)
LOW, HIGH = np.float32(-4), np.float32(3.96875)  # 256 levels, 1/32 apart


def mlp(random, is_quantised):
    """A residual MLP as an OpenVINO model, and the same in NumPy."""
    shapes = (HIDDEN, WIDTH), (WIDTH, HIDDEN)
    integers = [random.integers(-63, 64, shape).astype(np.int8) for shape in shapes]
    biases = [random.normal(0, 0.3, (1, 1, rows)).astype(np.float32) for rows, _ in shapes]

    def linear(tokens, index):
        weights = ops.constant(integers[index] * STEP)
        if is_quantised:
            tokens = ops.fake_quantize(tokens, LOW, HIGH, LOW, HIGH, 256)
            steps = np.full((shapes[index][0], 1), STEP)
            weights = ops.multiply(ops.convert(ops.constant(integers[index]), np.float32), steps)
        return ops.add(ops.matmul(tokens, weights, False, True), biases[index])

    def expected(tokens):
        hidden = tokens @ (integers[0] * STEP).T + biases[0]
        return tokens + hidden / (1 + np.exp(-hidden)) @ (integers[1] * STEP).T + biases[1]

    tokens = ops.parameter([-1, -1, WIDTH], np.float32)
    return ov.Model([ops.add(tokens, linear(ops.swish(linear(tokens, 0)), 1))], [tokens]), expected


def compiled(model):
    kinds = [node.get_type_name() for node in model.get_ops()]
    assert (kinds.count("MatMul"), kinds.count("Convolution"), kinds.count("Transpose")) == (
        0,
        2,
        2,
    )
    return ov.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})


@pytest.mark.parametrize("shape", [(1, 7), (3, 1), (2, WIDTH)])
def test_a_quantised_model_keeps_its_results(shape):
    random = np.random.default_rng(0)
    model, expected = mlp(random, is_quantised=True)
    tokens = random.normal(0, 0.7, (*shape, WIDTH)).astype(np.float32)
    got = compiled(quantised_as_convolutions(model))([tokens])[0]
    np.testing.assert_allclose(got, expected(tokens), atol=0.06)


def test_an_outlying_token_costs_the_others_no_precision():
    random = np.random.default_rng(1)
    model, expected = mlp(random, is_quantised=False)
    tokens = random.normal(0, 0.7, (2, 6, WIDTH)).astype(np.float32)
    tokens[:, 0] *= 20
    tokens[:, 1] = 0
    run = compiled(floats_as_convolutions(model))
    np.testing.assert_allclose(run([tokens])[0][:, 1:], expected(tokens)[:, 1:], atol=0.06)
    np.testing.assert_array_equal(run([tokens])[0][:1], run([tokens[:1]])[0])


def test_a_table_of_words_stays_in_eight_bits():
    random = np.random.default_rng(2)
    integers = random.integers(0, 256, (20_000, WIDTH), np.uint8)
    steps = random.uniform(0.001, 0.01, (len(integers), 1)).astype(np.float16)
    table = ops.multiply(ops.convert(ops.constant(integers), np.float16), steps)
    tokens, weights = ops.parameter([-1, -1], np.int64), np.eye(WIDTH, dtype=np.float32)
    words = ops.gather(ops.convert(table, np.float32), tokens, 0)
    model = floats_as_convolutions(ov.Model([ops.matmul(words, weights, False, True)], [tokens]))
    run = ov.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    some = random.integers(0, len(integers), (2, 5))
    np.testing.assert_allclose(run([some])[0], (integers * steps)[some], atol=0.03)
    assert len(run.export_model().getbuffer()) < 2 * integers.nbytes
