"""Training takes people's boxes when it is handed them, says so, and can be watched and stopped."""

from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from PIL import Image

from groundling import GroundlingError
from groundling.backbones.encoder import Encoder
from groundling.backbones.tiles import tile_views
from groundling.cancellation import Cancelled, cancelled_by
from groundling.datasets.example import SourceFile
from groundling.media.photos import open_photo
from groundling.methods.default.names.making import BagMaker
from groundling.model import Model
from groundling.progress import reported_to
from groundling.supervision import SupervisedPhoto, Supervision
from groundling.training.run import train


@pytest.fixture
def boxed(photos):
    ball, head = (486, 355, 532, 395), (100, 50, 160, 120)
    return {
        SourceFile(photos / "soccer.jpg", "a"): [
            Supervision("zorb", boxes=(ball,), rejected=(head,))
        ],
        SourceFile(photos / "jockey.jpg", "b"): [Supervision.complete("zorb", ())],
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


def test_what_is_fitted_is_what_answers_even_on_top_of_earlier_learning(boxed, tiny, tmp_path):
    earlier = train(None, tmp_path / "model", boxed=boxed, **tiny)
    (source, known), *_ = boxed.items()
    photo = SupervisedPhoto(lambda: ([open_photo(source.path)], None), known, "", False)
    maker, random = BagMaker(earlier.ranker, ["zorb"]), np.random.default_rng(0)
    bags = maker.make([photo], random)
    classifier = random.normal(size=bags.features.shape[2])
    row = maker.as_weights("zorb", classifier, share=0.7)
    weights = earlier.stored.weights | {f"names.{part}": x[None] for part, x in row.items()}
    later = Model(replace(earlier.stored, weights=weights), earlier.encoder)

    is_box = np.isfinite(bags.thingness[0])
    fitted = (bags.features[0] @ classifier + 0.7 * bags.frozen[0, :, 0])[is_box]
    answered = BagMaker(later.ranker, ["zorb"]).make([photo], random).frozen[0, is_box, 0]
    assert np.sort(answered) == pytest.approx(np.sort(fitted), abs=1e-3)


def test_classes_fix_the_names_and_each_is_accounted_for(captions, tiny, tmp_path, capsys):
    model = train(captions, tmp_path / "model", classes="person, unicorn", **tiny)
    assert [each["name"] for each in model.stored.training["names"]] == ["person", "unicorn"]
    for told in capsys.readouterr().err, (tmp_path / "model" / "report.html").read_text():
        assert "unicorn" in told
        assert "too few photos" in told


def test_training_sees_the_tiles_that_answering_does(tiny, tmp_path, monkeypatch):
    path, views = tmp_path / "large.png", set()
    Image.effect_noise((2400, 1600), 60).save(path)
    regions_in = Encoder.regions_in

    def watched(self, photo, some, *rest, **options):
        views.update(some)
        return regions_in(self, photo, some, *rest, **options)

    monkeypatch.setattr(Encoder, "regions_in", watched)
    monkeypatch.setattr("groundling.training.run.render_report", lambda *_: "")
    boxed = {SourceFile(path, "large"): [Supervision("speck", boxes=((9, 9, 99, 99),))]}
    train(None, tmp_path / "model", boxed=boxed, **tiny)
    assert views >= set(tile_views((2400, 1600)))
