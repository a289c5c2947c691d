"""Which frozen model fills each role."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import Any

from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.sources import family_of
from groundling.errors import GroundlingError

BackboneNames = Mapping[str, str | PathLike | None]  # by role; None turns one off


@dataclass(frozen=True)
class Backbones:
    """The frozen models. The default revisions are those that the shipped weights saw."""

    owl: Checkpoint = Checkpoint(
        "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
    )
    detr: Checkpoint | None = Checkpoint(
        "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
    )
    siglip: Checkpoint = Checkpoint(
        "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
    )
    sam: Checkpoint = Checkpoint(  # only for masks: nothing is learned on it
        "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
    )

    def pinned(self) -> "Backbones":
        return replace(self, **{role: each.pinned() for role, each in vars(self).items() if each})

    def replaced(self, names: BackboneNames) -> "Backbones":
        """Swap backbones by role, as in {"siglip": "some/folder"}. {"detr": None} turns it off."""
        changes: dict[str, Any] = {}
        for role, name in names.items():
            if role not in [field.name for field in fields(self)]:
                raise GroundlingError(
                    f"There is no backbone '{role}': use owl, detr, siglip or sam."
                )
            current = getattr(self, role)
            if name is None:
                if role != "detr":
                    raise GroundlingError("Only the detr backbone can be turned off.")
                changes[role] = None
            elif current is None or current.name != str(name):
                changes[role] = Checkpoint(str(name))
                family_of(changes[role], role)  # which refuses a model of another kind
        return replace(self, **changes)

    @property
    def embedding_space(self) -> tuple[str, str]:
        """What learned weights depend on. DETR only offers boxes."""
        return self.owl.identity, self.siglip.identity

    @property
    def recorded_space(self) -> tuple[str, str]:
        """`embedding_space` as it was when these were pinned, whatever is in their folders now."""
        return self.owl.revision or self.owl.identity, self.siglip.revision or self.siglip.identity
