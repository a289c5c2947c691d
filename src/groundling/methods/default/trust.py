"""Which learned names to keep, judged by held-out texts.

If what was learned of a name cannot tell the photos that mention it from those that do not, its
teacher's boxes were guesses. If that holds for most mentions, the texts are not about what the
photos show. If the starting model tells photos apart about as well, it knows the field already.
In each case it does better left alone.
"""

from collections.abc import Sequence

import numpy as np
import torch

from groundling.methods.base import Inputs
from groundling.methods.default.losses import Weights, name_logits
from groundling.methods.default.settings import Settings

BATCH_SIZE = 32
ENOUGH_MENTIONS = 10
RAMP = 0.06  # of AUC, from no trust to full trust
PRIOR_MENTIONS = 4  # a name with few held-out mentions is judged mostly by the other names


def trust_in_names(
    held_out: Sequence[Inputs],
    start: Weights,
    learned: Weights,
    is_known: np.ndarray,
    settings: Settings,
) -> np.ndarray:
    """(vocabulary,) from 0 to 1. `is_known` marks the names that the detector has a class for."""
    errors_before, mentions = _ranking_errors(held_out, start, settings)
    errors, _ = _ranking_errors(held_out, learned, settings)
    if mentions.sum() < ENOUGH_MENTIONS:  # too few to judge by: risk only what the detector lacks
        return 1.0 * ~is_known

    def auc(errors: np.ndarray) -> np.ndarray:
        typical = np.mean(errors[mentions > 0] / mentions[mentions > 0])
        return 1 - (errors + PRIOR_MENTIONS * typical) / (mentions + PRIOR_MENTIONS)

    # Names are picked for this comparison by both models alike, or luck would pass for learning.
    is_visible = auc((errors + errors_before) / 2) > settings.min_auc
    before, after = errors_before[is_visible].sum(), errors[is_visible].sum()
    is_news = after < (1 - settings.min_gain) * before
    is_descriptive = mentions[is_visible].sum() >= settings.min_visible * mentions.sum()
    return ((auc(errors) - settings.min_auc) / RAMP).clip(0, 1) * (is_news and is_descriptive)


@torch.no_grad()
def _ranking_errors(
    held_out: Sequence[Inputs], weights: Weights, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """By name: the summed chance that a mention loses to a photo without it, and the count."""
    errors, mentions = np.zeros((2, len(weights["names.geometry"])))
    batches = max(len(held_out) // BATCH_SIZE, 1)
    for first in range(batches):
        batch = [held_out[index] for index in range(first, len(held_out), batches)]
        if (scored := name_logits(batch, weights, settings)) is None:
            continue
        best = scored.student.amax(dim=1)  # (B, C)
        for column, row in enumerate(scored.rows.tolist()):
            present = best[scored.is_mentioned[:, column], column]
            absent = best[scored.is_absent[:, column], column]
            if len(absent):
                errors[row] += (present[:, None] <= absent).float().mean(dim=1).sum().item()
                mentions[row] += len(present)
    return errors, mentions
