"""The requests that the global weights are fitted on, all from development halves.

Referring expressions and captions say only what is true. So false requests are made from them, by
changing one condition, and from the classes that a photo's labels lack.
"""

import json
import random
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from groundling.boxes import area, centres
from groundling.language import Request, parse_expression, parse_requests, phrases_at

OPPOSITES = {"left": "right", "right": "left", "above": "below", "below": "above", "on": "below"}
FALSE_SHARES = {
    "has colour": 0.1,
    "has": 0.5,
    "gender": 0.2,
    "age": 0.2,
    "open": 0.2,
    "relation": 0.6,
    "opposite": 1.0,
}
FALSE_CAPTIONS = 0.25  # a caption is wrong far less often than a request is
REQUESTS = Path(__file__).parent / "requests" / "development.jsonl"


@dataclass(frozen=True)
class Case:
    source: str
    photo: Path
    request: Request
    boxes: np.ndarray  # (T, 4) pixels
    truth: Literal["all", "some", "false"]  # the boxes are all that fit; they fit; they do not
    fit_share: float = 0.0  # how much it counts towards the conditions' weights
    choice_share: float = 0.0  # and towards the choice's


def rows_of(manifest, every=2):
    rows = [json.loads(line) for line in manifest.read_text(encoding="utf-8").splitlines()]
    names = set(sorted({row["file_name"] for row in rows})[::every])
    return [
        row | {"photo": (manifest.parent / row["file_name"]).resolve()}
        for row in rows
        if row["file_name"] in names
    ]


def boxes_of(boxes):
    return np.array(boxes, float).reshape(-1, 4)


def true_cases(data):
    for name, share in ("refcoco", 1), ("refcoco+", 1), ("refcocog", 2):
        for row in rows_of(data / "refcoco" / f"test-{name}.jsonl"):
            request, boxes = parse_expression(row["text"]), boxes_of(row["truth"][0]["boxes"])
            yield Case(name, row["photo"], request, boxes, "some", 0.5 * share, share)
    for row in rows_of(data / "flickr30k_entities" / "test.jsonl"):
        requests = phrases_at(row["text"], [entry["span"] for entry in row["truth"]])
        for request, entry in zip(requests, row["truth"], strict=True):
            request = replace(request, in_sentence=False)  # so that its relations teach too
            alone = parse_expression(entry["phrase"])
            yield Case("alone", row["photo"], alone, boxes_of(entry["boxes"]), "some", 0.25, 0)
            yield Case("flickr", row["photo"], request, boxes_of(entry["boxes"]), "some", 0.25, 1)


def whole_cases(data):
    """Those whose truth lists all that fits."""
    manifests = {name: rows_of(data / name / "test.jsonl") for name in ("safety", "colours")}
    manifests["the colour"] = [
        row | {"truth": [{"phrase": "the " + row["text"].removesuffix("s"), "boxes": []}]}
        for row in manifests["colours"]
        if not row["truth"][0]["boxes"]
    ]
    several = rows_of(data / "several" / "test.jsonl")
    manifests["none"] = [row for row in several if row["kind"] == "none"]
    manifests["aquarium"] = rows_of(data / "aquarium" / "test.jsonl")
    manifests["requests"] = rows_of(REQUESTS, every=1)
    for name, rows in manifests.items():
        for row in rows:
            for entry in row["truth"]:
                request, *others = parse_requests(entry["phrase"])
                boxes = boxes_of(entry["boxes"])
                is_whole = request.every or not len(boxes)
                share = 0.3 if name == "aquarium" else 3
                if not others:
                    truth = "all" if is_whole else "some"
                    yield Case(
                        name, row["photo"], request, boxes, truth, share, 2.0 * (not is_whole)
                    )


def class_cases(data, true, chance):
    """Each COCO class that a photo has, and some names that it lacks."""
    coco = json.loads((data / "refcoco/refcoco/instances.json").read_bytes())
    classes = {each["id"]: each["name"] for each in coco["categories"]}
    files = {each["id"]: each["file_name"] for each in coco["images"]}
    labelled = defaultdict(lambda: defaultdict(list))
    for each in coco["annotations"]:
        x, y, width, height = each["bbox"]
        boxes = labelled[files[each["image_id"]]][classes[each["category_id"]]]
        boxes.append([x, y, x + width, y + height])
    worn = {
        m.kind for c in true for r in c.request.relations if r.kind == "has" for m in r.landmarks
    }
    things = [c.request for c in true if c.source == "flickr" and not c.request.is_person]
    others = sorted({request.kind for request in things} - worn - set(classes.values()) - {""})
    for photo in sorted({case.photo for case in true if case.source == "refcoco"}):
        present = labelled[photo.name]
        absent = chance.sample(sorted(set(classes.values()) - set(present)), 3)
        for name in [*present, *absent, *chance.sample(others, 4)]:
            request = replace(parse_expression(name), every=True)
            if name not in present and chance.random() < 0.5:
                request = parse_expression(f"the {name}")
            source, share = ("coco", 0.5) if name in present else ("absent", 0.4)
            yield Case(source, photo, request, boxes_of(present.get(name, [])), "all", share)


def placed_cases(classes):
    """The only thing of its class, however small, and places among a few that are large."""
    for case in classes:
        areas, name = area(case.boxes), case.request.text
        if len(areas) == 1:
            request = parse_expression(f"the {name}")
            yield Case("only", case.photo, request, case.boxes, "some", 0, 0.5)
        if not 2 <= len(areas) <= 6 or areas.min() < max(0.15 * areas.max(), 50**2):
            continue
        x = centres(case.boxes)[:, 0] / np.sqrt(areas.mean())
        for text, positions, rank in (
            (f"the leftmost {name}", x, 0),
            (f"the {name} on the right", -x, 0),
            (f"the second {name} from the left", x, 1),
            (f"the smallest {name}", np.log(areas), 0),
            (f"the largest {name}", -np.log(areas), 0),
        ):
            order = np.argsort(positions)
            if np.diff(positions[order])[: rank + 1].min() > 0.3:  # no near tie
                boxes = case.boxes[order[rank], None]
                yield Case("placed", case.photo, parse_expression(text), boxes, "some", 0, 0.5)


def falsified(request, landmarks, chance):
    """Versions of a true request with one condition changed, each with the name of the change."""
    for index, old in enumerate(request.attributes):
        if old.alternatives:
            value, *rest = chance.sample(old.alternatives, len(old.alternatives))
            values, alternatives = (value,), (*rest, old.values[-1])
            if old.family in ("gender", "age"):
                values, alternatives = old.alternatives, old.values
            new = replace(old, values=values, alternatives=alternatives)
            subject = request.subject.replace(old.values[0], value)
            attributes = _put(request.attributes, index, new)
            yield old.family, replace(request, attributes=attributes, subject=subject)
        elif not old.negated:
            new = replace(old, values=(chance.choice(landmarks["adjectives"]),))
            yield "open", replace(request, attributes=_put(request.attributes, index, new))
    for index, old in enumerate(request.relations):
        if old.negated or len(old.landmarks) != 1:
            continue
        group = "has" if old.kind == "has" else "relation"
        changes = [(group, replace(old, landmarks=(chance.choice(landmarks[group]),)))]
        if old.kind in OPPOSITES:
            changes.append(("opposite", replace(old, kind=OPPOSITES[old.kind])))
        if old.kind == "has":
            for name, landmark in falsified(old.landmarks[0], landmarks, chance):
                changes.append((f"has {name}", replace(old, landmarks=(landmark,))))
        for name, new in changes:
            yield name, replace(request, relations=_put(request.relations, index, new))


def false_cases(true, chance):
    # What nearly any person has, such as a shirt, would not make a request false.
    photos_of, examples, adjectives = defaultdict(set), defaultdict(dict), set()
    for case in true:
        adjectives |= {each.values[0] for each in case.request.attributes if not each.family}
        for relation in case.request.relations:
            for mark in relation.landmarks:
                photos_of[mark.kind].add(case.photo)
                if mark.kind and not mark.is_person:
                    group = "has" if relation.kind == "has" else "relation"
                    examples[group].setdefault(mark.kind, replace(mark, relations=()))
    for case in (case for case in true if case.source != "alone"):
        landmarks = {
            group: [
                mark
                for kind, mark in marks.items()
                if case.photo not in photos_of[kind] and len(photos_of[kind]) < 4
            ]
            for group, marks in examples.items()
        } | {"adjectives": sorted(adjectives)}
        for name, request in falsified(case.request, landmarks, chance):
            share = case.fit_share * FALSE_SHARES.get(name, 0.3)
            share *= 1 if request.is_request else FALSE_CAPTIONS
            yield Case(f"false {name}", case.photo, request, case.boxes, "false", share)


def development_cases(data):
    chance, true = random.Random(0), list(true_cases(data))
    classes = list(class_cases(data, true, chance))
    return [*true, *whole_cases(data), *classes, *placed_cases(classes), *false_cases(true, chance)]


def _put(items, index, item):
    return (*items[:index], item, *items[index + 1 :])
