"""Training takes people's boxes when it is handed them, says so, and can be watched and stopped."""

from threading import Event

import pytest

from groundling import GroundlingError
from groundling.cancellation import Cancelled, cancelled_by
from groundling.datasets.example import Source
from groundling.progress import reported_to
from groundling.supervision import Supervision
from groundling.training.run import train


@pytest.fixture
def boxed(photos):
    ball, head = (486, 355, 532, 395), (100, 50, 160, 120)
    return {
        Source(photos / "soccer.jpg", "a"): [Supervision("zorb", boxes=(ball,), rejected=(head,))],
        Source(photos / "jockey.jpg", "b"): [Supervision.complete("zorb", ())],
    }


def test_the_record_and_the_report_count_the_boxes(boxed, tiny, tmp_path):
    steps = []
    with reported_to(lambda *step: steps.append(step)):
        stored = train(None, tmp_path / "model", boxed=boxed, **tiny).stored
    counts = [stored.training[key] for key in ("boxed_photos", "boxes", "rejected_boxes")]
    assert counts == [2, 1, 1]
    assert "1 true boxes" in (tmp_path / "model" / "report.html").read_text()
    assert (1, 2) in [step[1:] for step in steps]


def test_a_cancelled_run_writes_no_model(boxed, tiny, tmp_path):
    stop = Event()
    with pytest.raises(Cancelled), cancelled_by(stop), reported_to(lambda *_: stop.set()):
        train(None, tmp_path / "model", boxed=boxed, **tiny)
    assert not (tmp_path / "model").exists()


def test_a_method_that_takes_no_boxes_says_so(boxed, captions, tiny, tmp_path):
    with pytest.raises(GroundlingError, match="takes no boxes"):
        train(captions, tmp_path / "model", boxed=boxed, method="dvsa", **tiny)
