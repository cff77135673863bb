"""A deck's survey beside an earlier one."""

from django.db import transaction
from django.db.models import F, FloatField, Q
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.db.models.lookups import GreaterThan, LessThan

from fissura.errors import Refused
from fissura.locks import hold
from inference.decks.growth import Growth, compare
from inference.decks.shapes import Shape, mended
from inference.surveys.decks.models import Deck
from inference.surveys.decks.records import Record
from inference.surveys.decks.summary import Rows, area_text

LEAST_OVERLAP, LEAST_SEEN_AGAIN = 0.2, 0.5


def earlier_surveys(deck: Deck) -> list[Deck]:
    """Those of the same ground that are not dated later, the latest first."""
    if not deck.site.on_earth:
        return []
    west, south, east, north = deck.facts["bounds"]
    left, bottom, right, top = (Cast(KT(f"facts__bounds__{n}"), FloatField()) for n in range(4))
    near = Deck.objects.exclude(pk=deck.pk).filter(
        *(LessThan(left, east), LessThan(bottom, north)),
        *(GreaterThan(right, west), GreaterThan(top, south)),
        assessment__isnull=False,
        demo=deck.demo,
    )
    if deck.taken_on:
        near = near.filter(Q(taken_on=None) | Q(taken_on__lte=deck.taken_on))
    return [
        other
        for other in near.order_by(F("taken_on").desc(nulls_last=True), "-pk")
        if (_carried(other.outline, other, deck) & deck.outline).area
        > LEAST_OVERLAP * deck.outline.area
    ]


@transaction.atomic
def choose_earlier(deck: Deck, number: int | None) -> None:
    hold(deck)
    before = deck.earlier_id
    deck.earlier = next((other for other in earlier_surveys(deck) if other.pk == number), None)
    if number and not deck.earlier:
        raise Refused("That is no earlier survey of this ground. Choose another.")
    deck.save(update_fields=["earlier"])
    if deck.earlier_id != before:
        deck.note_edit()


def growth_of(record: Record) -> tuple[Growth, Rows] | None:
    """With its figures, if an earlier survey has been chosen."""
    deck, site = record.deck, record.site
    if not deck.earlier or deck.earlier not in earlier_surveys(deck):
        return None
    then = Record(deck.earlier)
    growth = compare(
        before=_carried(then.evidence.delaminated, then.deck, deck),
        assessed_before=_carried(then.evidence.assessed, then.deck, deck),
        now=record.evidence.delaminated,
        assessed_now=record.evidence.assessed,
        metre_px=site.metre_px,
    )

    def amount(shape: Shape) -> str:
        return (
            f"{area_text(site, shape.area)}, {100 * shape.area / (growth.common.area or 1):.1f} %"
        )

    shift = site.pixel * abs(complex(*growth.shift_px))
    dated = f", of {then.deck.taken_on:%d %B %Y}" if then.deck.taken_on else ""
    moved = f". It was moved by {shift:.2f} {site.unit} to match this one" if shift else ""
    rows = [
        ("Earlier survey", f"{then.deck}{dated}{moved}"),
        ("Assessed in both", area_text(site, growth.common.area)),
    ]
    if unsure := [str(found.deck) for found in (then, record) if not found.whole.conclusive]:
        reason = f"{' and '.join(unsure)} could have missed delaminations, so growth is unknown"
        return growth, [*rows, ("Inconclusive", reason)]
    if growth.gone.area > (1 - LEAST_SEEN_AGAIN) * growth.before.area:
        doubt = (
            "Most of the earlier delamination is not seen again. Unless it was repaired, the two "
            "mosaics do not line up, and these figures are wrong. Check their georeferencing"
        )
        rows.append(("In doubt", doubt))
    unseen = ". Unless it was repaired, it is still there"
    return growth, [
        *rows,
        ("Delaminated then", amount(growth.before)),
        ("Delaminated now", amount(growth.now)),
        ("New defects", amount(growth.new)),
        ("Spread of old ones", amount(growth.spread)),
        ("No longer seen", amount(growth.gone) + unseen * bool(growth.gone.area)),
    ]


def _carried(shape: Shape, source: Deck, target: Deck) -> Shape:
    site = source.site
    return mended(target.site.from_map(site.on_map(shape), site.crs))
