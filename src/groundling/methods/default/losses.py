"""The default method's two losses. Neither sees a true box."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus
from torch.nn.utils.rnn import pad_sequence

from groundling.boxes import iou
from groundling.methods.base import Inputs
from groundling.methods.default import evidence as ev
from groundling.methods.default.query import QUERY_ARRAYS
from groundling.methods.default.settings import Settings

Weights = Mapping[str, Tensor]

FEATURES = ("semantic", "appearance", "geometry", "shift", "scale", "confidence", "label")
EXCLUDED = -1e4  # a logit that never wins, and gives no NaN
EXTENT_MARGIN = 6.0
TEACHER_SHARPNESS = 1.5


class NameLogits(NamedTuple):
    """Every box of B samples, scored for each of the C names that any of them mentions."""

    rows: Tensor  # (C,) into the vocabulary
    student: Tensor  # (B, N, C)
    teacher: Tensor  # (B, N, C)
    is_mentioned: Tensor  # (B, C)
    is_absent: Tensor  # (B, C): nothing in the sample's group mentions it


def name_logits(batch: Sequence[Inputs], weights: Weights, settings: Settings) -> NameLogits | None:
    mentioning = [sample for sample in batch if len(sample["name.rows"])]
    if not mentioning:
        return None
    all_rows = torch.cat([sample["name.rows"] for sample in mentioning])
    first = np.unique(all_rows.numpy(), return_index=True)[1]
    rows = all_rows[first]
    queries = {p: torch.cat([s[f"name.{p}"] for s in mentioning])[first] for p in QUERY_ARRAYS}
    offsets = {part: weights[f"names.{part}"][rows] for part in ev.GAINS}

    students, teachers = [], []
    for sample in batch:
        features = _features(sample)
        cues, learned = ev.evidence(features, queries, settings), ev.learned(features, offsets)
        frozen = ev.total(cues).masked_fill(~sample["choosable"][:, None], EXCLUDED)
        students.append(frozen + learned)
        # In a strange field SigLIP knows more than OWL-ViT does, so the teacher hears it twice.
        teachers.append(frozen + cues["look"] + settings.self_training * learned.detach())
    student, teacher = (pad_sequence(each, True, EXCLUDED) for each in (students, teachers))
    is_mentioned = torch.stack([torch.isin(rows, sample["name.rows"]) for sample in batch])
    groups = torch.stack([sample["group"] for sample in batch])
    is_absent = (groups[:, None] == groups).float() @ is_mentioned.float() == 0
    return NameLogits(rows, student, teacher, is_mentioned, is_absent)


def name_loss(batch: Sequence[Inputs], weights: Weights, settings: Settings) -> Tensor:
    """A name should score high on the teacher's box, and low around it and in other photos."""
    scored = name_logits(batch, weights, settings)
    if scored is None:
        return torch.zeros(())
    odds = ev.odds(scored.student, settings)
    absence = softplus(odds.logsumexp(dim=1))[scored.is_absent].sum()

    photos, names = scored.is_mentioned.nonzero().T  # (P,) each
    odds, teacher = odds[photos, :, names], scored.teacher[photos, :, names]  # (P, N)
    presence = ((TEACHER_SHARPNESS * teacher).softmax(dim=1) * softplus(-odds)).sum()

    # Presence alone is content with any telling part, or with all of the surroundings.
    picks = zip(photos.tolist(), teacher.argmax(dim=1).tolist(), strict=True)
    overlap = pad_sequence([_overlap_with(batch[photo], pick) for photo, pick in picks], True)
    preference = pad_sequence([batch[photo]["preference"] for photo in photos.tolist()], True)
    ranked = odds[:, : overlap.shape[1]] + preference
    whole = ranked.masked_fill(overlap < 0.6, EXCLUDED).logsumexp(dim=1)
    askew = ranked.masked_fill((overlap < 0.03) | (overlap > 0.35), EXCLUDED).logsumexp(dim=1)
    extent = softplus(askew - whole + EXTENT_MARGIN).sum()
    return (presence + settings.negatives * absence + settings.extent * extent) / len(batch)


def expression_logits(sample: Inputs, weights: Weights) -> Tensor:
    """(Q, K) the teacher's logits for each expression's leading boxes, with the adapter's."""
    learned = ev.learned(_features(sample), ev.adapted(weights, sample["expression.look"]))
    return sample["expression.taught"] + learned.T.gather(1, sample["expression.indices"])


def expression_loss(batch: Sequence[Inputs], weights: Weights, settings: Settings) -> Tensor:
    """An expression should fit its own referent better than any other expression's referent."""
    batch = [sample for sample in batch if "expression.look" in sample]
    if not batch or not settings.adapter:
        return torch.zeros(())
    referents: dict[str, list[Tensor]] = {part: [] for part in ev.ADAPTED}
    identities = []
    for number, sample in enumerate(batch):
        with torch.no_grad():
            belief = expression_logits(sample, weights).softmax(dim=1)  # (q, K)
        indices = sample["expression.indices"]
        for part in ev.ADAPTED:
            referents[part].append((belief[..., None] * sample[part][indices]).sum(dim=1))
        picks = indices.gather(1, belief.argmax(dim=1, keepdim=True))[:, 0].tolist()
        identities += [(int(sample["group"]), number, pick) for pick in picks]

    looks = torch.cat([sample["expression.look"] for sample in batch])  # (Q, E)
    pooled = {part: torch.cat(parts) for part, parts in referents.items()}  # (Q, width)
    fits = settings.look * pooled["appearance"] @ looks.T  # (Q referents, Q expressions)
    fits = fits + ev.learned(pooled, ev.adapted(weights, looks))
    # Within a group, only another box of the same photo is known to be another thing.
    group, photo, pick = torch.tensor(identities).T
    is_rival = (group[:, None] != group) | ((photo[:, None] == photo) & (pick[:, None] != pick))
    fits = fits.masked_fill(~is_rival & ~torch.eye(len(fits), dtype=torch.bool), EXCLUDED)
    own = torch.arange(len(fits))
    return (cross_entropy(fits, own) + cross_entropy(fits.T, own)) / 2


def _features(sample: Inputs) -> Inputs:
    return {k: v.float() if (v := sample[k]).is_floating_point() else v for k in FEATURES}


def _overlap_with(sample: Inputs, index: int) -> Tensor:
    """(N,) each box's IoU with one of them; 0 in other frames."""
    boxes = sample["boxes"].numpy()
    overlap = torch.from_numpy(iou(boxes[index, None], boxes)[0])
    overlap[index] = 1  # even if it has no area
    return overlap * (sample["frame"] == sample["frame"][index])
