"""The default method's two losses. Neither sees a true box."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus
from torch.nn.utils.rnn import pad_sequence

from groundling.boxes import iou
from groundling.methods.base import Inputs
from groundling.methods.default import learned
from groundling.methods.default.candidates import COSINE_SCALE
from groundling.methods.default.settings import Settings

Weights = Mapping[str, Tensor]

EXCLUDED = -1e4  # a logit that never wins, and gives no NaN
EXTENT_MARGIN = 6.0
TEACHER_LOOK = 0.25  # logits for each hundredth of a cosine
EXPRESSION_LOOK = 0.45 * COSINE_SCALE


class NameLogits(NamedTuple):
    """Every box of B samples, scored for each of the C names that any of them mentions."""

    rows: Tensor  # (C,) into the vocabulary
    student: Tensor  # (B, N, C)
    teacher: Tensor  # (B, N, C)
    is_mentioned: Tensor  # (B, C)
    is_absent: Tensor  # (B, C): nothing in the sample's group mentions it


def name_logits(batch: Sequence[Inputs], weights: Weights, settings: Settings) -> NameLogits | None:
    rows = torch.cat([sample["name.rows"] for sample in batch]).unique()
    if not len(rows):
        return None
    directions = {part: weights[f"names.{part}"][rows] for part in learned.GAINS}
    students, teachers = [], []
    for sample in batch:
        columns = torch.searchsorted(sample["name.taught"], rows)
        frozen = sample["name.logits"][:, columns].float()
        frozen = frozen.masked_fill(~sample["choosable"][:, None], EXCLUDED)
        offsets = settings.weights["kind.name"] * learned.offsets(_features(sample), directions)
        students.append(frozen + offsets)
        # In a strange field, appearance says more than the detector does.
        looks = TEACHER_LOOK * sample["name.looks"][:, columns].float()
        teachers.append(frozen + looks + settings.self_training * offsets.detach())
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
    odds = scored.student
    absence = softplus(odds.logsumexp(dim=1))[scored.is_absent].sum()

    photos, names = scored.is_mentioned.nonzero().T  # (P,) each
    odds, teacher = odds[photos, :, names], scored.teacher[photos, :, names]  # (P, N)
    presence = (teacher.softmax(dim=1) * softplus(-odds)).sum()

    # Presence alone is content with any telling part, or with all of the surroundings.
    picks = zip(photos.tolist(), teacher.argmax(dim=1).tolist(), strict=True)
    overlap = pad_sequence([_overlap_with(batch[photo], pick) for photo, pick in picks], True)
    prominence = pad_sequence([batch[photo]["prominence"] for photo in photos.tolist()], True)
    ranked = odds[:, : overlap.shape[1]] + prominence
    whole = ranked.masked_fill(overlap < 0.6, EXCLUDED).logsumexp(dim=1)
    askew = ranked.masked_fill((overlap < 0.03) | (overlap > 0.35), EXCLUDED).logsumexp(dim=1)
    extent = softplus(askew - whole + EXTENT_MARGIN).sum()
    return (presence + settings.negatives * absence + settings.extent * extent) / len(batch)


def expression_logits(sample: Inputs, weights: Weights, settings: Settings) -> Tensor:
    """(Q, K) the teacher's logits for each expression's leading boxes, with the adapter's."""
    directions = learned.adapted(weights, sample["expression.look"])
    offsets = learned.offsets(_features(sample), directions).T.gather(1, sample["expression.ids"])
    return sample["expression.taught"] + settings.weights["choice.adapter"] * offsets


def expression_loss(batch: Sequence[Inputs], weights: Weights, settings: Settings) -> Tensor:
    """An expression should fit its own referent better than any other expression's referent."""
    batch = [sample for sample in batch if "expression.look" in sample]
    if not batch or not settings.adapter:
        return torch.zeros(())
    referents: dict[str, list[Tensor]] = {part: [] for part in learned.ADAPTED}
    identities = []
    for number, sample in enumerate(batch):
        with torch.no_grad():
            belief = expression_logits(sample, weights, settings).softmax(dim=1)  # (q, K)
        indices = sample["expression.ids"]
        for part in learned.ADAPTED:
            referents[part].append((belief[..., None] * sample[part][indices]).sum(dim=1))
        picks = indices.gather(1, belief.argmax(dim=1, keepdim=True))[:, 0].tolist()
        identities += [(int(sample["group"]), number, pick) for pick in picks]

    looks = torch.cat([sample["expression.look"] for sample in batch])  # (Q, E)
    pooled = {part: torch.cat(parts) for part, parts in referents.items()}  # (Q, width)
    fits = EXPRESSION_LOOK * pooled["appearance"] @ looks.T  # (Q referents, Q expressions)
    fits = fits + learned.offsets(pooled, learned.adapted(weights, looks))
    # Within a group, only another box of the same photo is known to be another thing.
    group, photo, pick = torch.tensor(identities).T
    is_rival = (group[:, None] != group) | ((photo[:, None] == photo) & (pick[:, None] != pick))
    fits = fits.masked_fill(~is_rival & ~torch.eye(len(fits), dtype=torch.bool), EXCLUDED)
    own = torch.arange(len(fits))
    return (cross_entropy(fits, own) + cross_entropy(fits.T, own)) / 2


def _features(sample: Inputs) -> Inputs:
    return {part: sample[part].float() for part in learned.GAINS}


def _overlap_with(sample: Inputs, index: int) -> Tensor:
    """(N,) each box's IoU with one of them; 0 in other frames."""
    boxes = sample["boxes"].numpy()
    overlap = torch.from_numpy(iou(boxes[index, None], boxes)[0])
    overlap[index] = 1  # even if it has no area
    return overlap * (sample["frame"] == sample["frame"][index])
