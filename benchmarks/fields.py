"""Accuracy and mAP on each field, untrained and trained, with default settings.

    python benchmarks/fields.py DATA [--cases overhead blood ...] [--seeds 3]

DATA is the folder of sample sets that docs/accuracy.md describes. Only the case "blood+boxes"
trains on true boxes. Settings were chosen on the development halves, so the other half is the
fairer guide.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

import groundling

CASES = ["aerial", "aquarium", "blood", "blood+boxes", "overhead", "youcook2"]
BY_CLASS = "overhead"
USUAL, OF_CLASS = ("accuracy", "mean_ap"), ("accuracy", "average_precision")


def cell(figures, *names):
    """The mean over the seeds."""
    columns = [[getattr(each, name) for each in figures] for name in names or USUAL]
    return " / ".join(f"{100 * fmean(column):.1f}" for column in columns if None not in column)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", default=CASES)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="no mAP for the untrained model")
    options = parser.parse_args()

    columns = "Case|Untrained|Trained|Other half, untrained|Other half, trained|Each seed|CPU s"
    print(f"|{columns}|Precision / recall / answered|", "|-" * 8 + "|", sep="\n")
    for case in options.cases:
        folder = options.data / case.removesuffix("+boxes")
        boxes = folder / "ten-boxed.jsonl" if case.endswith("+boxes") else None
        test, after, seconds = folder / "test.jsonl", [], []
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as out:
                start = time.process_time()
                model = groundling.train(folder / "train.jsonl", out, boxes=boxes, seed=seed)
                seconds.append(time.process_time() - start)
                after.append(groundling.evaluate(test, model, whole_answers=True))
            halves = (cell([x]) for x in (after[-1].overall, after[-1].other_half))
            print(case, f"seed {seed}:", *halves, f"{seconds[-1]:.0f} s", file=sys.stderr)
        before = [groundling.evaluate(test, whole_answers=False, mean_ap=not options.quick)]
        cells = [
            cell([getattr(report, part) for report in reports])
            for part in ("overall", "other_half")
            for reports in (before, after)
        ]
        each = ", ".join(cell([report.overall]) for report in after)
        whole = [report.whole_answers.overall for report in after]
        answers = cell(whole, "precision", "recall", "answered_when_present")
        print("", case, *cells, each, f"{min(seconds):.0f}", answers, "", sep="|", flush=True)
        for name in before[0].overall.classes if case == BY_CLASS else ():
            cells = [
                cell([getattr(x, part).classes[name] for x in reports], *OF_CLASS)
                for part in ("overall", "other_half")
                for reports in (before, after)
            ]
            print("", f"{case}: {name}", *cells, "", "", "", "", sep="|", flush=True)


if __name__ == "__main__":
    main()
