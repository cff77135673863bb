"""The damage categories of BRE Digest 251, as far as a crack's width alone indicates them."""

from typing import NamedTuple

HAIRLINE_MM = 0.1
UPPER_LIMITS_MM = (1.0, 5.0, 15.0, 25.0)


class DamageCategory(NamedTuple):
    number: int
    name: str
    widths: str

    @property
    def is_serious(self) -> bool:
        """From category 3, damage affects the building's use, and not only its looks."""
        return self.number >= 3


DAMAGE_CATEGORIES = (
    DamageCategory(0, "negligible", "under 0.1 mm"),
    DamageCategory(1, "very slight", "up to 1 mm"),
    DamageCategory(2, "slight", "up to 5 mm"),
    DamageCategory(3, "moderate", "5 to 15 mm"),
    DamageCategory(4, "severe", "15 to 25 mm"),
    DamageCategory(5, "very severe", "over 25 mm"),
)


def bre_category(width_mm: float) -> DamageCategory:
    """A width on a limit belongs to the category that goes up to it."""
    if width_mm < HAIRLINE_MM:
        return DAMAGE_CATEGORIES[0]
    return DAMAGE_CATEGORIES[1 + sum(width_mm > limit for limit in UPPER_LIMITS_MM)]
