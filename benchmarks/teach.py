"""What Teach gains from a scripted reviewer.

    python benchmarks/teach.py DATA/ten-boxed.jsonl DATA/test.jsonl

The photos of both manifests are labelled as one run. The reviewer corrects those of the first by
their true boxes, and presses Teach. The run's boxes on the others are scored before and after.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from label_quality import count_right, true_boxes

import groundling
from groundling.boxes import iou
from groundling.evaluation.detection import Search, average_precisions
from groundling.labelling.review import Review

GOOD_IOU, MOVABLE_IOU = 0.7, 0.5


def correct(review: Review, picture: int, truth: dict[str, set]) -> None:
    """Accept a good box, move a loose one, reject the others, and draw what is missing."""
    left = {name: sorted(boxes) for name, boxes in truth.items()}
    for item in sorted(review.items(picture), key=lambda item: -item.label.score):
        boxes = left.get(item.name, [])
        (overlaps,) = iou(np.array([item.box]), np.reshape(boxes, (-1, 4)))
        if overlaps.max(initial=0) < MOVABLE_IOU:
            review.reject(item.id)
            continue
        true = boxes.pop(overlaps.argmax())
        if overlaps.max() < GOOD_IOU:
            review.edit(item.id, box=true)
    for name, boxes in left.items():
        for box in boxes:
            review.draw(picture, name, box)
    review.accept_picture(picture)


def describe(review: Review, truth: dict[str, dict[str, set]]) -> str:
    searches, right, found = [], 0, 0
    for picture in review.pictures(0, review.progress().pictures):
        if picture.source not in truth:
            continue
        labels = sorted(picture.labels, key=lambda label: -label.score)
        objects = [{"class": x.name, "box": x.box, "score": x.score} for x in labels]
        right, found = right + count_right(objects, truth[picture.source]), found + len(labels)
        for name in review.classes:
            true = np.reshape(sorted(truth[picture.source].get(name, ())), (-1, 4))
            boxes = np.reshape([x.box for x in labels if x.name == name], (-1, 4))
            scores = np.array([x.score for x in labels if x.name == name])
            searches.append(Search(picture.source, name, boxes, scores, true))
    each = average_precisions(searches)
    return (
        f"mAP {np.mean(list(each.values())):.1%} "
        f"({', '.join(f'{name} {value:.1%}' for name, value in each.items())}), "
        f"precision {right / max(found, 1):.1%}, "
        f"recall {right / sum(len(search.truth) for search in searches):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviewed", type=Path)
    parser.add_argument("rest", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    manifests = arguments.reviewed.absolute(), arguments.rest.absolute()
    reviewed, rest = (
        {str(path.parent / name): boxes for name, boxes in true_boxes(path, False).items()}
        for path in manifests
    )
    classes = sorted({name for truth in reviewed.values() for name in truth})

    with tempfile.TemporaryDirectory() as folder:
        table, run = Path(folder, "both.jsonl"), Path(folder, "run")
        with table.open("w") as file:
            for path in manifests:
                for row in map(json.loads, path.read_text().splitlines()):
                    photo = str(path.parent / row["file_name"])
                    print(json.dumps({"file_name": photo, "text": row["text"]}), file=file)
        model = groundling.load(arguments.model, cache_features=True)
        groundling.label(table, run, model=model, classes=classes)
        review = Review(run)
        print("Before:", describe(review, rest))
        for picture in review.pictures(0, review.progress().pictures):
            if picture.source in reviewed:
                correct(review, picture.id, reviewed[picture.source])
        start = time.process_time()
        lesson = review.teach()
        seconds = time.process_time() - start
        print(f"Teach learned from {lesson.boxes} boxes on {lesson.pictures} pictures,", end=" ")
        print(f"and labelled {lesson.relabelled} again, in {seconds:.0f} s of processor time.")
        print("After: ", describe(review, rest))


if __name__ == "__main__":
    main()
