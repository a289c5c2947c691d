import numpy as np
import pytest
import supervision as sv

from groundling import GroundlingError, Match
from groundling.export.detections import to_detections

MATCHES = [
    Match((20, 10, 60, 50), 0.9, "ship"),
    Match((1, 2, 3, 4), 0.5, "dog"),
    Match((5, 6, 7, 8), 0.4, "ship"),
]


def test_matches_become_detections_that_supervision_can_draw():
    found = to_detections(iter(MATCHES))
    assert found.xyxy.tolist() == [list(match.box) for match in MATCHES]
    assert found.confidence.tolist() == [0.9, 0.5, 0.4]
    assert found.class_id.tolist() == [0, 1, 0] and found.tracker_id is None
    assert found["class_name"].tolist() == ["ship", "dog", "ship"]
    assert sv.BoxAnnotator().annotate(np.zeros((100, 200, 3), np.uint8), found)[10, 40].any()


def test_no_match_is_an_empty_object():
    assert to_detections([]).is_empty()
    assert len(sv.Detections.merge([to_detections([]), to_detections(MATCHES)])) == 3


def test_class_ids_can_be_fixed_and_tracks_keep_their_ids():
    assert to_detections(MATCHES, ["dog", "cat", "ship"]).class_id.tolist() == [2, 0, 2]
    assert to_detections([Match((0, 0, 1, 1), 1, "dog", track_id=7)]).tracker_id.tolist() == [7]
    with pytest.raises(GroundlingError, match="'ship' is not among"):
        to_detections(MATCHES, ["dog"])
