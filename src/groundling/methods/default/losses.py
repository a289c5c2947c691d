"""The default method's two losses. Neither sees a true box."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch.nn.utils.rnn import pad_sequence

from groundling.boxes import iou
from groundling.methods.base import Inputs
from groundling.methods.default import evidence as ev
from groundling.methods.default.settings import Settings

QUERY_PARTS = ("subject", "description", "look", "classes")
FEATURES = ("semantic", "appearance", "geometry", "shift", "scale", "confidence", "label")
EXCLUDED = -1e4  # a logit that never wins, and gives no NaN
EXTENT_MARGIN = 6.0
TEACHER_SHARPNESS = 1.5


def name_loss(batch: Sequence[Inputs], weights: Mapping[str, Tensor], settings: Settings) -> Tensor:
    """A name should score high on the teacher's box, and low around it and in other photos."""
    mentioning = [sample for sample in batch if len(sample["name.rows"])]
    if not mentioning:
        return torch.zeros(())
    all_rows = torch.cat([sample["name.rows"] for sample in mentioning])
    first = np.unique(all_rows.numpy(), return_index=True)[1]
    rows = all_rows[first]  # (C,) the names in this batch
    queries = {p: torch.cat([s[f"name.{p}"] for s in mentioning])[first] for p in QUERY_PARTS}
    offsets = {part: weights[f"names.{part}"][rows] for part in ev.GAINS}

    mentioned = torch.stack([torch.isin(rows, sample["name.rows"]) for sample in batch])  # (B, C)
    groups = torch.stack([sample["group"] for sample in batch])
    is_absent = (groups[:, None] == groups).float() @ mentioned.float() == 0
    frozen_parts, learned_parts = [], []
    for sample in batch:
        features = _features(sample)
        frozen = ev.total(ev.evidence(features, queries, settings))
        frozen_parts.append(frozen.masked_fill(~sample["choosable"][:, None], EXCLUDED))
        learned_parts.append(ev.learned(features, offsets))
    frozen = pad_sequence(frozen_parts, batch_first=True, padding_value=EXCLUDED)  # (B, N, C)
    learned = pad_sequence(learned_parts, batch_first=True)
    odds = settings.confidence * (frozen + learned - settings.even_odds)
    absence = softplus(odds.logsumexp(dim=1))[is_absent].sum()

    photos, names = mentioned.nonzero().T  # (P,) each
    preference = settings.enumerated * pad_sequence([s["preference"] for s in batch], True)
    frozen, learned = frozen[photos, :, names] + preference[photos], learned[photos, :, names]
    teacher = (frozen + settings.self_training * learned).detach()  # (P, N)
    belief = (TEACHER_SHARPNESS * teacher).softmax(dim=1)
    presence = (belief * softplus(-odds[photos, :, names]).clamp(max=50)).sum()

    # Presence alone is content with any telling part, or with all of the surroundings.
    picks = zip(photos.tolist(), teacher.argmax(dim=1).tolist(), strict=True)
    overlap = pad_sequence([_overlap_with(batch[photo], pick) for photo, pick in picks], True)
    student = settings.confidence * (frozen + learned)[:, : overlap.shape[1]]
    whole = student.masked_fill(overlap < 0.6, EXCLUDED).logsumexp(dim=1)
    askew = student.masked_fill((overlap < 0.03) | (overlap > 0.35), EXCLUDED).logsumexp(dim=1)
    extent = softplus((askew - whole).clamp(max=50) + EXTENT_MARGIN).sum()
    return (presence + settings.negatives * absence + settings.extent * extent) / len(batch)


def expression_loss(
    batch: Sequence[Inputs], weights: Mapping[str, Tensor], settings: Settings
) -> Tensor:
    return torch.zeros(())


def _features(sample: Inputs) -> Inputs:
    return {k: v.float() if (v := sample[k]).is_floating_point() else v for k in FEATURES}


def _overlap_with(sample: Inputs, index: int) -> Tensor:
    """(N,) each box's IoU with one of them; 0 in other frames."""
    boxes = sample["boxes"].numpy()
    overlap = torch.from_numpy(iou(boxes[index, None], boxes)[0])
    overlap[index] = 1  # even if it has no area
    return overlap * (sample["frame"] == sample["frame"][index])
