"""Runtimes start, fall back, fit the processor, and mend their compiled files."""

import os
import platform
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from spine.processes import run_python

import groundling
from groundling import GroundlingError
from groundling.backbones import conversion, openvino_runtime, processor, runtime
from groundling.backbones.runtime import choose_runtime
from groundling.progress import say_once

on_x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs x86")


@pytest.fixture(autouse=True)
def no_gpu_and_nothing_said(monkeypatch):
    monkeypatch.delenv("GROUNDLING_RUNTIME", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    say_once.cache_clear()


@pytest.fixture
def old_gpu(monkeypatch):
    """PyTorch lists it, and has no kernels for it."""

    def ones(*size, device=None):
        raise RuntimeError("CUDA error: no kernel image is available\nfor execution on the device")

    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)


def test_a_gpu_that_cannot_run_falls_back_and_says_so_once(old_gpu, capsys):
    assert [choose_runtime().name for _ in range(2)] == ["openvino"] * 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "cuda cannot start: CUDA error: no kernel image" in line
    assert line.endswith("Using openvino instead.")


def test_a_named_runtime_never_falls_back(old_gpu, monkeypatch):
    with pytest.raises(GroundlingError, match="cuda cannot start"):
        choose_runtime("cuda")
    monkeypatch.setenv("GROUNDLING_RUNTIME", "cuda")
    with pytest.raises(GroundlingError, match="cuda cannot start"):
        choose_runtime()


def test_without_openvino_pytorch_answers(monkeypatch, tiny_backbones, photos, capsys):
    monkeypatch.setitem(sys.modules, "openvino", None)
    monkeypatch.delitem(sys.modules, openvino_runtime.__name__)
    model = groundling.load(backbones=tiny_backbones)
    assert model.encoder.runtime.name == "torch"
    assert model.find(photos / "pizza.jpg", "the pizza", threshold=0)
    assert capsys.readouterr().err.count("Using torch instead") == 1


@on_x86
def test_without_nncf_openvino_runs_unquantised(monkeypatch):
    for module in runtime, openvino_runtime:
        monkeypatch.setattr(module, "find_spec", lambda _: None)
    assert choose_runtime().name == "openvino-unquantised"


@on_x86
@pytest.mark.parametrize(
    ("instructions", "flag", "precision"),
    [("AVX2", "avx2", "int7-fp32"), ("AVX512_CORE_VNNI", "avx512_vnni", "int8-fp32")],
)
def test_weights_get_all_8_bits_where_there_is_vnni(instructions, flag, precision):
    flags = Path("/proc/cpuinfo")
    if not flags.exists() or flag not in flags.read_text().split():
        pytest.skip(f"this processor is not known to have {flag}")
    code = "from groundling.backbones.runtime import *; print(choose_runtime('openvino').precision)"
    done = run_python(code, OV_CPU_MAX_ISA=instructions, ONEDNN_MAX_CPU_ISA=instructions)
    assert precision in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("variable", "files", "threads"),
    [
        ("3", {"cpu.max": "100000 100000\n"}, 3),
        ("2,1", {}, 2),
        ("0", {}, None),
        ("many", {"cpu.max": "max 100000\n"}, None),
        ("", {"cpu.max": "150000 100000\n"}, 2),
        ("", {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ("", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
    ],
)
def test_threads_heed_the_variable_and_then_the_quota(
    tmp_path, monkeypatch, variable, files, threads
):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(processor, "CGROUP", tmp_path)
    monkeypatch.setitem(os.environ, "OMP_NUM_THREADS", variable)
    assert processor.thread_limit() == threads


def on_openvino(backbones):
    return groundling.load(backbones=backbones, runtime="openvino-unquantised").encoder


def test_a_damaged_compiled_model_or_tokenizer_is_made_again(tiny_backbones, home):
    expected = on_openvino(tiny_backbones).semantic_text(["dog"])
    files = [*home.rglob("*.blob"), *home.rglob("tokenizer-*.json")]
    assert len(files) == 2  # nothing else was needed, so nothing else was converted
    for damage in lambda _: b"", lambda whole: whole[: len(whole) // 2], lambda w: bytes(len(w)):
        for file in files:
            damaged = damage(file.read_bytes())
            file.unlink()  # an earlier model may still have it mapped
            file.write_bytes(damaged)
        np.testing.assert_array_equal(on_openvino(tiny_backbones).semantic_text(["dog"]), expected)


def test_one_export_serves_every_shape(tiny_backbones, encoder, photo):
    exported = on_openvino(tiny_backbones)
    for view in (0, 0, 1, 0.5), (0, 0, 0.3, 1), (0, 0, photo.size[1] / photo.size[0], 1):
        for ours, source in zip(exported.sources, encoder.sources, strict=True):
            pixels = source.pixels(photo, view)[None]
            outputs = [each.load(each.image_network)(pixels) for each in (ours, source)]
            for got, expected in zip(*outputs, strict=True):  # OpenVINO may compute in bf16
                np.testing.assert_allclose(got, expected, atol=0.05 * np.abs(expected).max())
    boxes = np.array([[0.1, 0.2, 0.5, 0.9]], np.float32)
    found = [each.regions(photo, given=boxes)[:1].arrays() for each in (exported, encoder)]
    scores = [each.appearance.score(found[0], ["a dog"]) for each in (exported, encoder)]
    np.testing.assert_allclose(found[0]["appearance"], found[1]["appearance"], atol=0.02)
    np.testing.assert_allclose(*scores, atol=0.02)


def test_threads_share_a_compiled_model(tiny_backbones):
    source, texts = on_openvino(tiny_backbones).semantic, [["a" * n] for n in range(1, 30)] * 4
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(source.embed_texts, texts))
    np.testing.assert_array_equal(together, [source.embed_texts(text) for text in texts])


def test_a_failed_conversion_names_a_way_out(tiny_backbones, monkeypatch):
    monkeypatch.delattr(torch.export, "export")
    with pytest.raises(GroundlingError, match=r"Cannot convert .* The runtime torch"):
        on_openvino(tiny_backbones).semantic_text(["dog"])


@on_x86
def test_layers_that_are_kept_in_float_are_not_quantised(encoder):
    model = conversion.convert(encoder.semantic.image_network, quantise=True, has_vnni=True)
    constants = [node for node in model.get_ops() if node.get_type_name() == "Constant"]
    bytes_ = [node for node in constants if node.get_element_type().bitwidth == 8]
    # The one layer has four attention projections and two in its MLP. The input and heads have 7.
    assert sum(np.prod(node.shape) > 1 for node in bytes_ if 1 not in node.shape) == 6


@on_x86
@pytest.mark.parametrize(("role", "kind"), [("semantic", "image"), ("appearance", "text")])
def test_without_vnni_a_transformers_layers_are_convolutions(encoder, role, kind):
    network = getattr(getattr(encoder, role), f"{kind}_network")
    model = conversion.convert(network, quantise=True, has_vnni=False)
    convolutions = [node for node in model.get_ops() if node.get_type_name() == "Convolution"]
    assert sum(len(node.get_output_partial_shape(0)) == 3 for node in convolutions) == 6
