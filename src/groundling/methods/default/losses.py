"""The adapter's loss. It sees no true box."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from groundling.methods.base import Inputs
from groundling.methods.default import learned
from groundling.methods.default.candidates import COSINE_SCALE
from groundling.methods.default.settings import Settings

Weights = Mapping[str, Tensor]

EXCLUDED = -1e4  # a logit that never wins, and gives no NaN
EXPRESSION_LOOK = 0.45 * COSINE_SCALE


def expression_logits(sample: Inputs, weights: Weights, settings: Settings) -> Tensor:
    """(Q, K) the teacher's logits for each expression's leading boxes, with the adapter's."""
    directions = learned.adapted(weights, sample["expression.look"])
    offsets = learned.offsets(_features(sample), directions).T.gather(1, sample["expression.ids"])
    return sample["expression.taught"] + settings.weights["choice.adapter"] * offsets


def expression_loss(batch: Sequence[Inputs], weights: Weights, settings: Settings) -> Tensor:
    """An expression should fit its own referent better than any other expression's referent."""
    batch = [sample for sample in batch if "expression.look" in sample]
    if not batch:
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
    return {part: sample[part].float() for part in learned.ADAPTED}
