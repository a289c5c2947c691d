"""The page that a training run ends with."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from groundling.classes import class_request
from groundling.datasets.example import Skipped
from groundling.datasets.frames import read_frames
from groundling.export.drawing import data_url, draw
from groundling.export.pages import render_page
from groundling.language import Request
from groundling.model import Model
from groundling.supervision import NameOutcome
from groundling.training.loop import History
from groundling.training.samples import TrainingItem

PICTURES = 6
PHRASES, PHRASES_A_PICTURE = 200, 20
CHART_WIDTH, CHART_HEIGHT = 500, 200  # as in the template


def render_report(
    model: Model,
    before: Model,
    history: History,
    items: Sequence[TrainingItem],
    held_out: Sequence[TrainingItem],
    skipped: Sequence[Skipped],
    outcomes: Sequence[NameOutcome],
) -> str:
    names = Counter(
        phrase.name
        for item in (() if outcomes else items)
        for text in item.texts
        for phrase in model.ranker.phrases(text)
        if phrase.name
    )
    vocabulary = set(model.stored.facts.get("vocabulary", names))
    shown = held_out[:: max(len(held_out) // PICTURES, 1)][:PICTURES]
    pictures = []
    for item in shown if history.training else ():
        pair = [_picture(x, item, x.ranker.phrases(item.texts[0])) for x in (before, model)]
        pictures.append((item.texts[0], pair))
    # Learned names need no further pass of a backbone, so training again stays quick.
    taught = [class_request(x.name) for x in outcomes if x.is_learned and not x.same_as]
    for item in (shown or items[:PICTURES]) if taught and not pictures else ():
        caption = item.texts[0] if item.texts else item.source.name
        pictures.append((caption, [_picture(model, item, taught)]))
    return render_page(
        "training.html",
        method=model.stored.method,
        record=model.stored.training,
        chart=_chart(history) if history.training else None,
        outcomes=outcomes,
        phrases=[pair for pair in names.most_common() if pair[0] in vocabulary][:PHRASES],
        pictures=pictures,
        skipped=skipped,
    )


def _picture(model: Model, item: TrainingItem, phrases: Sequence[Request]) -> str:
    photo = read_frames(item.source, 1)[0].photo
    found = model.locate(photo, phrases[:PHRASES_A_PICTURE])
    return data_url(draw(photo, [match for each in found for match in each], max_side=480))


def _chart(history: History) -> dict[str, Any]:
    losses = history.training + history.held_out
    lowest, highest, epochs = min(losses), max(losses), len(history.training)
    step = CHART_WIDTH / max(epochs, 1)

    def points(values: list[float], first_epoch: int) -> str:
        heights = [(highest - value) / (highest - lowest or 1) * CHART_HEIGHT for value in values]
        return " ".join(f"{x * step:.1f},{y:.1f}" for x, y in enumerate(heights, first_epoch))

    return {
        "lowest": lowest,
        "highest": highest,
        "epochs": epochs,
        "kept": round(history.best_epoch * step, 1),
        "curves": [
            ("training", "#0072b2", points(history.training, 1)),
            ("held out", "#d55e00", points(history.held_out, 0)),
        ],
    }
