"""The result of an evaluation, for programs and for people."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from groundling.datasets.example import Skipped
from groundling.evaluation.figures import RECALL_DEPTHS, Figures, Interval, Recalls
from groundling.evaluation.outcomes import Outcome
from groundling.evaluation.whole_answers import WholeAnswers, WholeFigures

FORMAT, FORMAT_VERSION = "groundling-evaluation", 1

_CANDIDATES = {
    "detected": "detected by the model",
    "truth": "THE TRUE BOXES, which is easier than detection",
}


@dataclass(frozen=True)
class Report:
    """Figures, with all that is needed to read them rightly."""

    dataset: str
    split: str | None
    protocol: str
    rule: str
    official_average: str  # "micro" or "macro": the one that papers on this dataset quote
    candidates: str  # "detected", "truth", or the caller's own name for their source
    # A half with no trials has no figures, and nor has a split whose boxes are withheld.
    overall: Figures | None
    development: Figures | None
    other_half: Figures | None
    texts: int  # those that were answered
    coverage: float  # their share of all the texts
    skipped: list[Skipped]
    method: str | None = None
    model: dict[str, Any] = field(default_factory=dict)  # name, backbones, precision, threshold
    training: dict[str, Any] = field(default_factory=dict)  # as in the model's config.json
    outcomes: list[Outcome] = field(default_factory=list, repr=False, compare=False)
    whole_answers: WholeAnswers | None = None  # where the truth lists all that fits

    @property
    def accuracy(self) -> float | None:
        """The share of all trials that were right."""
        return self.overall.accuracy if self.overall else None

    @property
    def true_boxes_in_training(self) -> list[str]:
        """Each way in which the model's training departed from texts alone."""
        uses = []
        if boxes := self.training.get("boxes", 0) + self.training.get("rejected_boxes", 0):
            uses.append(f"trained on {boxes:,} boxes")
        source = self.training.get("candidates", "")
        if "truth" in source or "given" in source:  # a caller's own boxes may well be the true ones
            uses.append(f"trained with {source} candidates")
        if "box" in (choice := self.training.get("checkpoint_chosen_by", "")):
            uses.append(f"checkpoint chosen by {choice}")
        return uses

    def as_dict(self) -> dict[str, Any]:
        """Everything but the outcomes, ready for JSON."""
        values = asdict(replace(self, outcomes=[]))
        del values["outcomes"]
        values["skipped"] = [each._asdict() for each in self.skipped]
        values["true_boxes_in_training"] = self.true_boxes_in_training
        return {"format": FORMAT, "format_version": FORMAT_VERSION, **values}

    def __str__(self) -> str:
        split = self.split or "all of the file"
        skipped = f"; {len(self.skipped)} files or rows skipped" if self.skipped else ""
        facts = {
            "Dataset": f"{self.dataset} (split: {split})",
            "Method": self.method and f"{self.method} ({self._about_model()})",
            "Training": ", ".join(self.true_boxes_in_training).upper() or self._about_training(),
            "Candidates": _CANDIDATES.get(self.candidates, self.candidates),
            "Hit": self.rule,
            "Whole": self.whole_answers and self._about_whole_answers(),
            "Coverage": f"{_rounded_down(self.coverage)} ({self.texts} texts answered{skipped})",
        }
        blocks = [[f"{name:<12}{value}" for name, value in facts.items() if value]]
        if self.overall:
            blocks += [self._averages(), _classes(self.overall), _recalls(self.overall)]
        if self.whole_answers:
            blocks += _whole_answers(self.whole_answers)
        if not (self.overall or self.whole_answers):
            blocks.append(["There are no true boxes to score against."])
        blocks.append([f"Skipped {name}: {reason}" for name, reason in self.skipped])
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _about_model(self) -> str:
        backbones = self.model.get("backbones", {})
        off = [f"no {role.upper()}" for role, backbone in backbones.items() if not backbone]
        effort = "best effort" if self.model.get("effort") == "best" else None
        about = [self.model.get("name"), effort, self.model.get("precision"), *off]
        return ", ".join(filter(None, about))

    def _about_training(self) -> str | None:
        data, source = self.training.get("data"), self.training.get("candidates", "detected")
        shipped = " (the global weights were fitted on some)" if self.method == "default" else ""
        return data and f"on {data}, with {source} candidates and no true boxes{shipped}"

    def _about_whole_answers(self) -> str:
        threshold = self.model.get("threshold")
        limit = "" if threshold is None else f" at the threshold {threshold:.2f}"
        return f"all matches{limit}, paired one to one with true boxes at IoU >= 0.5"

    def _averages(self) -> list[str]:
        official = dict.fromkeys(["micro", "macro"], "")
        if self.protocol != "manifest":
            official[self.official_average] = " (official)"
        columns = {"all": self.overall, "development": self.development, "other": self.other_half}
        cells = {
            title: {
                "Photos or clips": str(f.images),
                "Trials": str(f.trials),
                f"Accuracy, micro{official['micro']}": _percent(f.accuracy),
                "  95% interval": _interval(f.interval),
                f"Accuracy, macro{official['macro']}": _percent(f.macro),
                "  95% interval ": _interval(f.macro_interval),
                "mAP at IoU 0.5": _percent(f.mean_ap),
                "Mean mask IoU": _percent(f.mask_iou),
                "Candidate recall": _percent(f.candidate_recall),
                "Candidates a trial": f"{f.mean_candidates:.1f}" if f.mean_candidates else "",
            }
            for title, f in columns.items()
            if f
        }
        return _columns("", cells)


def _whole_answers(whole: WholeAnswers) -> list[list[str]]:
    """The file beside its halves, then its kinds one above another."""
    parts = {"all": whole.overall, "development": whole.development, "other": whole.other_half}
    kinds = whole.overall.kinds if whole.overall else {}
    titles = [
        "Kind",
        "requests",
        "wholly right",
        "precision",
        "recall",
        "F1",
        "refused",
        "answered",
    ]
    return [
        _columns("Whole answers", {title: _whole_cells(f) for title, f in parts.items() if f}),
        _table(titles, [[kind, *_whole_cells(f).values()] for kind, f in kinds.items()]),
    ]


def _whole_cells(figures: WholeFigures) -> dict[str, str]:
    return {
        "Requests": str(figures.requests),
        "Wholly right": _percent(figures.wholly_right),
        "Precision": _percent(figures.precision),
        "Recall": _percent(figures.recall),
        "F1": _percent(figures.f1),
        "Refused when absent": _percent(figures.refused_when_absent),
        "Answered when present": _percent(figures.answered_when_present),
    }


def _classes(figures: Figures) -> list[str]:
    rows = [
        [label, str(each.trials), _percent(each.accuracy), _percent(each.average_precision)]
        for label, each in figures.classes.items()
    ]
    return _table(["Class", "trials", "accuracy", "" if figures.mean_ap is None else "AP"], rows)


def _recalls(figures: Figures) -> list[str]:
    def cells(recalls: Recalls) -> list[str]:
        return [_percent(share) for by_depth in recalls.values() for share in by_depth.values()]

    parts = [("all", figures.recall_at), *((k, c.recall_at) for k, c in figures.classes.items())]
    titles = [f"{rule} @{k}" for rule in ("any-box", "merged") for k in RECALL_DEPTHS]
    return _table(["Recall", *titles], [[name, *cells(found)] for name, found in parts if found])


def _columns(corner: str, cells: dict[str, dict[str, str]]) -> list[str]:
    """A table from each column's cells by row name. Empty rows are left out."""
    rows = [[name, *(column[name] for column in cells.values())] for name in cells["all"]]
    return _table([corner, *cells], [row for row in rows if any(row[1:])])


def _table(header: list[str], rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in ([header, *rows] if rows else [])
    ]


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _rounded_down(share: float) -> str:
    """So that one file missing among thousands never reads as 100.0%."""
    return _percent(share if share == 1 else min(share, 0.999))


def _interval(interval: Interval | None) -> str:
    return "" if interval is None else f"{100 * interval[0]:.1f}-{interval[1]:.1%}"
