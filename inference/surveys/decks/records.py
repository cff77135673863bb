"""A deck's survey as it stands."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fissura import storage
from fissura.errors import Refused
from inference.decks import soundings
from inference.decks.defects import Found
from inference.decks.quantities import Evidence, Quantity
from inference.decks.shapes import NOTHING, Shape, both, joined
from inference.decks.verdicts import Conditions, Verdict, by_conditions, together
from inference.surveys.decks.models import Area, Deck, State

LEAST_REST = 0.005
"""A smaller share of the deck that lies in no span is a slip of the pen."""


def to_assess(deck: Deck) -> Shape:
    hidden = joined(area.shape for area in deck.areas.filter(kind__in=Area.HIDING))
    return deck.outline - hidden


def asked_of_model(deck: Deck) -> dict[str, Any]:
    """All that its maps depend on, besides the model itself."""
    return {
        "mosaic": deck.files["heat.tif"],
        "shape": to_assess(deck).wkb_hex,
        "night": deck.night,
        "pixel_m": deck.pixel_m,
    }


@lru_cache(maxsize=4)
def _found(key: str) -> Found:
    return Found.load(storage.local_path(key))


class Record:
    """Later changes do not show in it, so that long work sees one state throughout."""

    def __init__(self, deck: Deck) -> None:
        if not deck.assessment:
            raise Refused(f"The model has not been over {deck} yet. Wait for it.")
        self.deck, self.assessment, self.site = deck, deck.assessment, deck.site
        self.zone = self.assessment.zones[0]
        self.stale = self.zone["asked"] != asked_of_model(deck)
        self.areas = list(deck.areas.all())
        self.defects = list(deck.defects.all())
        self.soundings = list(deck.soundings.all())

    @cached_property
    def verdict(self) -> Verdict:
        deck, time = self.deck, self.deck.taken_at
        conditions = Conditions(
            night=deck.night,
            solar_hour=time.hour + time.minute / 60 if time else None,
            sun=deck.sun or None,
            wind_m_s=deck.wind_m_s,
            wetness=deck.wetness or None,
            overlay_mm=deck.overlay_mm,
        )
        if self.zone["asked"]["night"] != deck.night:
            return Verdict(False, "The map was made for the other time of day.")
        return together(
            Verdict(*self.zone["verdict"]), by_conditions(conditions, in_degrees=deck.in_degrees)
        )

    @cached_property
    def evidence(self) -> Evidence:
        hollow, solid = soundings.hollow_and_solid(
            [soundings.Sounded(row.shape, row.hollow) for row in self.soundings]
        )
        entered = {
            state: self._of_kinds(*(kind for kind, own in Area.STATES.items() if own == state))
            for state in (2, 3)
        }
        entered[3] |= both(hollow, self._of_kinds(Area.Kind.PATCH))
        return Evidence(
            self.site.outline,
            _found(self.assessment.files["found.npz"]),
            self.verdict.conclusive,
            self.site.pixel_m,
            proposed=self.in_state(State.PROPOSED),
            confirmed=self.in_state(State.CONFIRMED),
            hollow=hollow,
            solid=solid,
            left_out=self._of_kinds(*Area.LEFT_OUT),
            entered=entered,
            severe=self._of_kinds(Area.Kind.REVIEW),
        )

    def in_state(self, state: State) -> Shape:
        return joined(defect.shape for defect in self.defects if defect.state == state)

    @cached_property
    def whole(self) -> Quantity:
        return self.evidence.quantity()

    @cached_property
    def quantities(self) -> list[tuple[str, Quantity]]:
        """Of the deck, then its spans, then its lanes. Each of the three adds up to the deck."""
        parts = [part for kind in Area.PARTS for part in self._parts(kind)]
        return [("Deck", self.whole), *((name, self.evidence.quantity(s)) for name, s in parts)]

    @cached_property
    def places(self) -> list[soundings.Place]:
        """In the order in which one would walk to them."""
        defects = [
            soundings.Candidate(defect.number, defect.found, defect.confidence or 0)
            for defect in self.defects
            if defect.found and defect.state != State.REJECTED
        ]
        found = soundings.places_to_sound(
            self.evidence, defects, self.deck.extent, metre_px=self.site.metre_px, seed=self.deck.pk
        )
        return sorted(found, key=lambda place: self.site.station_of(place.x, place.y))

    @cached_property
    def counted_px(self) -> dict[int, float]:
        """What each defect adds to the quantity, by its id. A rejected one adds nothing."""
        found = dict.fromkeys((defect.pk for defect in self.defects), 0.0)
        for state in (State.PROPOSED, State.CONFIRMED):
            own = {defect.pk: defect.shape for defect in self.defects if defect.state == state}
            shapes, confirmed = np.array([*own.values()], object), state == State.CONFIRMED
            found |= zip(own, self.evidence.counted_px(shapes, confirmed=confirmed), strict=True)
        return found

    def _of_kinds(self, *kinds: Area.Kind) -> Shape:
        return joined(area.shape for area in self.areas if area.kind in kinds)

    def _parts(self, kind: Area.Kind) -> list[tuple[str, Shape]]:
        """A later one lies over an earlier, and those of one name are one."""
        shapes: dict[str, Shape] = {str(area): NOTHING for area in self.areas if area.kind == kind}
        rest = self.site.outline
        for area in reversed(self.areas):
            if area.kind == kind:
                shapes[str(area)] |= both(area.shape, rest)
                rest -= area.shape
        if shapes and rest.area > LEAST_REST * self.site.outline.area:
            shapes[f"In no {kind}"] = rest
        return [(name, shape) for name, shape in shapes.items() if shape.area]
