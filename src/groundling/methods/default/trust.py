"""Which learned names to keep, judged by held-out texts.

If what was learned of a name cannot tell the photos that mention it from those that do not, then
its teacher's boxes were guesses, and the backbones do better alone.
"""

from collections.abc import Sequence

import numpy as np
import torch

from groundling.methods.base import Inputs
from groundling.methods.default.losses import Weights, name_logits
from groundling.methods.default.settings import Settings

BATCH_SIZE = 32
RAMP = 0.06  # of AUC, from no trust to full trust
PRIOR_MENTIONS = 4  # a name with few held-out mentions is judged mostly by the other names


@torch.no_grad()
def trust_in_names(held_out: Sequence[Inputs], weights: Weights, settings: Settings) -> np.ndarray:
    """(vocabulary,) from 0 to 1."""
    wins, mentions = np.zeros((2, len(weights["names.geometry"])))
    batches = max(len(held_out) // BATCH_SIZE, 1)
    for start in range(batches):
        batch = [held_out[index] for index in range(start, len(held_out), batches)]
        if (scored := name_logits(batch, weights, settings)) is None:
            continue
        best = scored.student.amax(dim=1)  # (B, C)
        for column, row in enumerate(scored.rows.tolist()):
            present = best[scored.is_mentioned[:, column], column]
            absent = best[scored.is_absent[:, column], column]
            if len(absent):
                wins[row] += (present[:, None] > absent).float().mean(dim=1).sum().item()
                mentions[row] += len(present)
    if not mentions.any():  # every photo names the same things, so nothing speaks against them
        return np.ones(len(wins))
    typical = np.mean(wins[mentions > 0] / mentions[mentions > 0])
    auc = (wins + PRIOR_MENTIONS * typical) / (mentions + PRIOR_MENTIONS)
    return ((auc - settings.min_auc) / RAMP).clip(0, 1)
