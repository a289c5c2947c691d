"""Batches, threads and memory make the encoder quicker, and never change what it gives."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import groundling
from groundling.backbones.encoder import Encoder
from groundling.backbones.torch_runtime import TorchRuntime
from groundling.media.photos import open_photo

BOXES = np.array([[0.1 * n, 0.1, 0.5 + 0.1 * n, 0.9] for n in range(5)], np.float32)


def watch_calls(encoder, watch):
    """Call `watch(network's name, its input)` before each run of a network."""
    load = encoder.runtime.load

    def watched(network):
        run = load(network)
        return lambda *arrays: (watch(network.name, arrays[0]), run(*arrays))[1]

    encoder.runtime.load = watched


def test_crops_run_in_batches_of_one_size_and_only_once(encoder, tiny_model, photo):
    sizes, encoder.runtime.batch_size = [], 4
    watch_calls(encoder, lambda _, batch: sizes.append(len(batch)))
    first = encoder.crops(photo, BOXES[3][None])[0]
    crops = encoder.crops(photo, BOXES[[0, 1, 2, 3, 4, 0]])
    assert sizes == [4, 4]
    np.testing.assert_array_equal(crops[[3, 5]], [first, crops[0]])
    alone = [tiny_model.encoder.crops(photo, box[None])[0] for box in BOXES]
    np.testing.assert_allclose(crops[:5], alone, atol=1e-3)
    assert encoder.crops(photo, BOXES[:0]).shape == (0, 32)


def test_texts_share_a_batch_only_with_texts_of_their_length(encoder, tiny_model):
    shapes, encoder.runtime.text_batch_size = [], 4
    watch_calls(encoder, lambda _, batch: shapes.append(batch.shape))
    texts = ["dog", "horse", "cat", "dog"]
    together = encoder.semantic_text(texts)
    assert shapes == [(4, 4), (4, 6)]  # a token for each letter, and the end marker
    np.testing.assert_allclose(together, tiny_model.encoder.semantic_text(texts), atol=1e-5)


def test_a_kept_list_needs_no_network_in_the_next_process(tiny, encoder, monkeypatch, home):
    expected = encoder.semantic_text(encoder.labels)
    assert not (home / "vocabularies").exists()
    np.testing.assert_array_equal(encoder.semantic_text(encoder.labels, keep=True), expected)
    monkeypatch.delattr(TorchRuntime, "load")
    later = groundling.load(**tiny).encoder
    np.testing.assert_array_equal(later.semantic_text(later.labels, keep=True), expected)


def test_threads_on_different_photos_do_not_wait_for_each_other(encoder, tiny_model, photos):
    both_inside = threading.Barrier(2, timeout=60)
    watch_calls(encoder, lambda *_: both_inside.wait())

    def ask(encoder, name):
        photo = open_photo(photos / f"{name}.jpg")
        found = encoder.regions(photo).appearance, encoder.crops(photo, BOXES[0][None])[0]
        return [each.tobytes() for each in (*found, encoder.semantic_text([name]))]

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(ask, [encoder] * 2, ["pizza", "taxis"]))
    assert together == [ask(tiny_model.encoder, name) for name in ("pizza", "taxis")]


def test_threads_on_one_photo_share_the_work(encoder, photo):
    names = []
    watch_calls(encoder, lambda name, _: names.append(name))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(encoder.regions, [photo] * 4))
    assert sorted(names) == ["detr-image", "owl-image", "siglip-image", "siglip-pool"]


@pytest.mark.parametrize("size", [1, 2**20])
def test_the_size_of_the_memory_changes_nothing(encoder, photo, size):
    small = Encoder(encoder.backbones, encoder.runtime, remembered_bytes=size)
    np.testing.assert_array_equal(small.regions(photo).boxes, encoder.regions(photo).boxes)
