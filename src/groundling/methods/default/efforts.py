"""How much work an answer may take."""

from dataclasses import dataclass

from groundling.backbones.views import CROP_SIDE, FULL, Detail


@dataclass(frozen=True)
class Effort:
    detail: Detail
    glances: bool  # whether to try first without the open-vocabulary detector, the dearest source
    # When the choice is close, the leading boxes are cut out and looked at alone.
    close_call: float  # logits behind the leader
    crop_side: int  # in the crop's pixels


EFFORTS = {
    "normal": Effort(Detail(appearance=0.8), glances=True, close_call=1.5, crop_side=CROP_SIDE),
    "best": Effort(FULL, glances=False, close_call=2.5, crop_side=224),
}
