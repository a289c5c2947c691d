"""Teach on the tiny backbones. benchmarks/teach.py measures what it learns on the real ones."""

import shutil
import threading

import pytest
from labelling.painted import five_ships, scripted_run

import groundling
from groundling.cancellation import Cancelled, cancelled_by
from groundling.errors import GroundlingError
from groundling.labelling.review import Acceptance, Review
from groundling.labelling.run import label


@pytest.fixture
def review(tmp_path, tiny_model):
    """Five pictures. The first is accepted with a drawn kite, and the second half decided."""
    review = five_ships(tmp_path, tiny_model)
    kept, *others = review.items(1)
    review.decide(reject=[item.id for item in others])
    review.draw(1, "kite", kept.box)
    review.accept_picture(1)
    review.reject(review.items(2)[0].id)
    return review


def boxes(review, decided):
    items = review.page(0, 10_000)
    return {
        (x.id, x.name, x.box, x.label.score, x.decision)
        for x in items
        if bool(x.decision) == decided
    }


def test_it_replaces_suggestions_keeps_decisions_and_travels_with_the_run(
    review, tmp_path, tiny_model, capsys
):
    decided, undecided, history = boxes(review, True), boxes(review, False), review.history()
    shutil.move(tmp_path / "data", tmp_path / "elsewhere")
    review, steps = Review(review.folder.rename(tmp_path / "moved")), []
    lesson = review.teach(runtime="torch", on_progress=lambda *step: steps.append(step))

    assert (boxes(review, True), review.history()) == (decided, history)
    assert not undecided <= (taught := boxes(review, False))
    assert {name for _, name, *_ in taught} == {"ship", "kite"}
    assert (lesson.pictures, lesson.boxes, lesson.relabelled) == (2, 2, 4)
    assert steps[-1] == ("Labelling again", 3, 4)
    assert [each.is_done for each in review.pictures()] == [False] * 4 + [True]
    assert lesson.model.is_relative_to(review.folder / ".groundling")
    assert groundling.load(lesson.model, runtime="torch").stored.training["boxes"] == 2

    # A rerun goes on with the taught model, and with the drawn class.
    label(tmp_path / "elsewhere", review.folder, model=tiny_model)
    assert (boxes(review, True), boxes(review, False)) == (decided, taught)
    assert "taught on this run" in capsys.readouterr().err
    label(tmp_path / "elsewhere", review.folder, model=tiny_model, classes="ship", reset=True)
    assert review.progress().model is None and boxes(review, True) == decided


def test_a_stopped_teach_goes_on_and_spares_a_picture_accepted_meanwhile(review):
    stop, accepted = threading.Event(), []

    def meanwhile(step, done, total):
        if (step, done) == ("Labelling again", 0):
            with pytest.raises(GroundlingError, match="Another groundling"):
                review.teach(runtime="torch")
            review.accept_picture(review.pictures(only="undecided")[1].id)
            accepted.append(boxes(review, True))
        if (step, done) == ("Labelling again", 1):
            stop.set()

    with pytest.raises(Cancelled), cancelled_by(stop):
        review.teach(runtime="torch", on_progress=meanwhile)
    progress = review.progress()
    assert (progress.is_teaching, progress.done, [boxes(review, True)]) == (True, 2, accepted)
    review.undo()
    assert review.teach(runtime="torch").relabelled == 3  # one of the four was finished
    assert not review.progress().is_teaching


def test_it_needs_a_box_and_counts_what_was_accepted_lately(tmp_path):
    pair = [("ship", (0, 0, 20, 20), 0.9), ("ship", (50, 0, 70, 20), 0.8)]
    review = Review(scripted_run(tmp_path, [pair] * 12))
    for picture in 1, 2, 3:
        review.reject(review.items(picture)[0].id)
    with pytest.raises(GroundlingError, match="Accept or draw"):
        review.teach()
    review.edit(review.items(4)[0].id, box=(0, 0, 25, 25))
    review.draw(4, "ship", (100, 0, 120, 20))
    assert review.progress().acceptance == Acceptance(4, 0, 1, False)
    for picture in range(3, 13):
        review.accept_picture(picture)
    assert review.progress().acceptance == Acceptance(20, 18, 1, False)
