"""What can be segmented, and what differs between those things."""

from dataclasses import dataclass
from typing import Literal

Signal = Literal["photo", "relief", "heat"]
KindName = Literal["joints", "mortar", "cracks", "delamination"]


@dataclass(frozen=True)
class Kind:
    name: KindName
    title: str
    signal: Signal
    encloses_blocks: bool
    """Whether the mask matters for the blocks that it separates, rather than for its own area."""

    @property
    def channels(self) -> int:
        return 3 if self.signal == "photo" else 1

    @property
    def quality(self) -> str:
        """The score whose shortfall is a patch's risk."""
        return "blockwise IoU" if self.encloses_blocks else "Dice"


KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        Kind("mortar", "Mortar in wall photos", "photo", encloses_blocks=True),
        Kind("cracks", "Cracks in photos", "photo", encloses_blocks=False),
        Kind("joints", "Joints in depth maps", "relief", encloses_blocks=True),
        Kind("delamination", "Delamination in thermal images", "heat", encloses_blocks=False),
    )
}
