"""The cues that say which of several things is meant."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundling.backbones.views import FULL
from groundling.media.photos import open_photo
from groundling.methods.default.candidates import Candidates
from groundling.methods.default.choice import size_cue


@given(st.floats(1e-5, 1))
def test_a_thing_is_small_only_beside_a_larger_one_of_its_kind(area):
    areas = np.array([area, 1.0])
    alone = size_cue(areas, np.array([0.9, 0.0]))
    assert alone[0] > alone[1] - 0.25
    if area < 0.01:
        assert size_cue(areas, np.array([0.9, 0.9]))[0] < alone[0] - 2


@pytest.mark.parametrize("views", [(), ((0.5, 0.4, 1.0, 1.0),)])
def test_a_box_peaks_on_what_it_holds_in_any_view(real_model, photos, views):
    encoder = real_model.encoder
    candidates = Candidates(encoder, open_photo(photos / "soccer.jpg"), None, views, FULL)
    peaks = candidates.peak_similarities(encoder.appearance_text(["a soccer ball"]))[:, 0]
    ids = np.flatnonzero(candidates.is_close_up == bool(views))
    x1, y1, x2, y2 = candidates.boxes[ids[peaks[ids].argmax()]] * (640, 426, 640, 426)
    assert 470 < (x1 + x2) / 2 < 550 and 340 < (y1 + y2) / 2 < 410
