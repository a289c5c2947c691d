"""Writes the predictions, and the video datasets' submissions."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from groundling.datasets.truth import Case
from groundling.evaluation.outcomes import Outcome
from groundling.evaluation.report import Report
from groundling.files import atomic

PREDICTIONS_FORMAT, PREDICTIONS_VERSION = "groundling-prediction", 1
SUBMISSION_NAMES = {"youcook2": "submission_yc2_bb.json", "activitynet": "submission_gt.json"}
# How our files begin. A YouCook2-BB submission looks like the box files, so only its name tells.
_OPENINGS = (f'{{"format": "{PREDICTIONS_FORMAT}"'.encode(), b'{"eval_mode": "GT"')


def write_predictions(outcomes: Sequence[Outcome], path: Path) -> None:
    """JSON Lines, one for each target."""
    with atomic(path) as draft, draft.open("w", encoding="utf-8") as file:
        for outcome in outcomes:
            print(json.dumps(_prediction(outcome)), file=file)


def write_submission(report: Report, path: Path) -> None:
    """The official JSON file, or a zip that holds it under its official name."""
    build = _youcook2 if report.protocol == "youcook2" else _activitynet
    content = json.dumps(build(report))
    with atomic(path) as draft:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(SUBMISSION_NAMES[report.protocol], content)
        else:
            draft.write_text(content, encoding="utf-8")


def is_output(path: Path) -> bool:
    """Whether an earlier evaluation wrote this file."""
    if path.name in SUBMISSION_NAMES.values():
        return True
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return set(archive.namelist()) <= set(SUBMISSION_NAMES.values())
    with path.open("rb") as file:
        return file.read(100).startswith(_OPENINGS)


def _prediction(outcome: Outcome) -> dict[str, Any]:
    target, has_truth = outcome.target, len(outcome.target.boxes) > 0
    row = {
        "format": PREDICTIONS_FORMAT,
        "format_version": PREDICTIONS_VERSION,
        "file_name": outcome.image,
        **outcome.case.ids,
        "text": outcome.case.example.text,
        "phrase": target.phrase,
        "span": target.span,
        "class": target.label,
        "kind": outcome.case.kind,
        "frame": target.frame,
        "time": target.time,
        "boxes": outcome.boxes.tolist(),
        "scores": [round(score, 6) for score in outcome.scores.tolist()],
        "truth": target.boxes.tolist(),
        "iou": round(outcome.overlap, 6) if has_truth else None,
        "mask_iou": outcome.mask_overlap and round(outcome.mask_overlap, 6),
        "hit": outcome.hit if has_truth else None,
    }
    if whole := outcome.whole:
        row["whole_answer"] = {
            "boxes": whole.boxes.tolist(),
            "scores": whole.scores.tolist(),
            "right": whole.is_right,
        }
    return {key: value for key, value in row.items() if value is not None}


def _youcook2(report: Report) -> dict[str, Any]:
    database: dict[str, Any] = {}
    for case, things in _segments(report.outcomes):
        width, height = case.official_size or (None, None)
        about = {"recipe_type": case.ids["recipe_type"], "rwidth": width, "rheight": height}
        video = database.setdefault(str(case.ids["video"]), about | {"segments": {}})
        video["segments"][str(case.ids["segment"])] = {
            "objects": [
                {
                    "label": frames[0].target.phrase if frames else "",
                    "boxes": [
                        dict(zip(("xtl", "ytl", "xbr", "ybr"), _official_box(each), strict=True))
                        | {"outside": int(not len(each.boxes)), "occluded": 0}
                        for each in frames
                    ],
                }
                # Objects are paired by position, so one with no frames must keep its place.
                for frames in (things.get(slot, []) for slot in range(max(things) + 1))
            ]
        }
    return {"database": database}


def _activitynet(report: Report) -> dict[str, Any]:
    results: dict[str, Any] = defaultdict(dict)
    for case, words in _segments(report.outcomes):
        results[str(case.ids["video"])][str(case.ids["segment"])] = {
            "clss": [frames[0].target.label for frames in words.values()],
            "idx_in_sent": list(words),
            "bbox_for_all_frames": [list(map(_official_box, each)) for each in words.values()],
        }
    backbones = ", ".join(filter(None, report.model.get("backbones", {}).values()))
    details = f"Frozen pretrained backbones: {backbones}" if backbones else "Pretrained features"
    return {
        "eval_mode": "GT",
        "results": results,
        "external_data": {"used": True, "details": details},
    }


def _segments(outcomes: Sequence[Outcome]) -> Iterator[tuple[Case, dict[int, list[Outcome]]]]:
    """Each segment, with the frames of each of its slots."""
    for case, its in groupby(outcomes, lambda outcome: outcome.case):
        yield case, {slot: list(frames) for slot, frames in groupby(its, lambda o: o.target.slot)}


def _official_box(outcome: Outcome) -> list[float]:
    """With no answer, a box of no size, which can never be right."""
    return outcome.case.to_official(outcome.boxes[0]).tolist() if len(outcome.boxes) else [0.0] * 4
