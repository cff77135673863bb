import re
from typing import Any

import numpy as np
import shapely
from django import forms
from django.core.validators import FileExtensionValidator

from fissura.limits import at_most
from inference.decks import sounding_files
from inference.decks.shapes import Shape, both, enclosed
from inference.decks.sites import FOOT_M, Site
from inference.decks.soundings import Sounded, tapped
from inference.segmentation.rasters import SUFFIXES
from inference.surveys.decks.changing import CONDITIONS, READING, REPORTING, SETTINGS
from inference.surveys.decks.models import Area, Deck
from inference.surveys.forms import NO_OUTLINE, CornersField

MOST_CORNERS, MOST_CUTS, LARGEST_PICTURE = 5000, 200, 500 * 2**20


def _named(suffixes: tuple[str, ...]) -> FileExtensionValidator:
    return FileExtensionValidator([suffix[1:] for suffix in suffixes])


def _length(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=-1e8, max_value=1e8)


class DeckForm(forms.ModelForm):  # type: ignore[type-arg]
    """Without an instance it only lays out the fields, which the page sends to the API."""

    class Meta:
        model = Deck
        fields = SETTINGS
        labels = {"reverse": "Stations rise the other way"}
        help_texts = {"reverse": "Otherwise they rise to the right of the mosaic, or down it."}
        widgets = {
            "night": forms.RadioSelect,
            "taken_on": forms.DateInput({"type": "date"}, "%Y-%m-%d"),
            "taken_at": forms.TimeInput({"type": "time"}, "%H:%M"),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        night: Any = self.fields["night"]
        night.choices = night.choices[1:]

    def groups(self) -> dict[str, list[forms.BoundField]]:
        groups = {"Conditions": CONDITIONS, "Scale and units": (*READING[1:], *REPORTING)}
        return {title: [self[name] for name in names] for title, names in groups.items()}


class DrawnForm(forms.Form):
    """The map's script puts what is drawn into `drawn`, as rings of pixels."""

    drawn = CornersField()

    def __init__(self, *args: Any, site: Site, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.site = site
        for field in self.fields.values():
            field.label = field.label and str(field.label).format(unit=site.unit)

    def clean_drawn(self) -> list[Any]:
        try:
            rings = [
                np.array(ring, float).reshape(-1, 2) for ring in self.cleaned_data["drawn"] or []
            ]
        except TypeError, ValueError:
            raise forms.ValidationError(NO_OUTLINE) from None
        if not all((abs(ring) < 1e9).all() for ring in rings):
            raise forms.ValidationError(NO_OUTLINE)
        if sum(map(len, rings)) > MOST_CORNERS:
            raise forms.ValidationError(f"Draw it with at most {MOST_CORNERS:,} corners.")
        return rings


class ShapeForm(DrawnForm):
    start, end = _length("From station, {unit}"), _length("To station, {unit}")
    left, right = _length("From offset, {unit}"), _length("To offset, {unit}")

    def edges(self) -> list[forms.BoundField]:
        return [self[name] for name in ("start", "end", "left", "right")]

    def clean(self) -> dict[str, Any]:
        found = self.cleaned_data
        if not self.errors:
            if not (shape := self.shape()).area:
                raise forms.ValidationError("Draw it on the map, or give its stations or offsets.")
            found["shape"] = shape
        return found

    def shape(self) -> Shape:
        if rings := self.cleaned_data["drawn"]:
            return shapely.union_all([enclosed(ring) for ring in rings if len(ring) > 2])
        edges = [self.cleaned_data[field.name] for field in self.edges()]
        return shapely.Point() if edges == [None] * 4 else self.site.strip(*edges)


class OutlineForm(ShapeForm):
    def shape(self) -> Shape:
        """Stations and offsets trim the present outline. Without any, it is accepted."""
        shape = super().shape()
        if self.cleaned_data["drawn"]:
            return shape
        return self.site.outline if shape.is_empty else both(shape, self.site.outline)


class AreaForm(ShapeForm):
    kind = forms.ChoiceField(
        label="It is",
        choices={
            title: {kind.value: kind.label for kind in kinds}
            for title, kinds in {
                "Left out": Area.LEFT_OUT,
                "Left out, and counted in the condition states": Area.STATES,
                "Still assessed, and counted in condition state 4": [Area.Kind.REVIEW],
                "A part of the deck": Area.PARTS,
            }.items()
        },
    )
    name = forms.CharField(max_length=60, required=False)


class SplitForm(DrawnForm):
    kind = forms.ChoiceField(
        label="Into",
        choices={"span": "Spans, at these stations", "lane": "Lanes, at these offsets"},
    )
    cuts = forms.CharField(label="At, {unit}", help_text="Such as 17 34.5, with spaces between.")

    def clean_cuts(self) -> list[float]:
        words = re.split(r",?\s+|;\s*", self.cleaned_data["cuts"].strip(",;"))
        if len(words) > MOST_CUTS or not all(re.fullmatch(r"-?\d*\.?\d+", w) for w in words):
            raise forms.ValidationError(
                "Give numbers with decimal points, and spaces between them."
            )
        return [float(word) for word in words]


class LineForm(DrawnForm):
    def clean(self) -> dict[str, Any]:
        line, *_ = self.cleaned_data.get("drawn") or [[]]
        step = complex(*(line[-1] - line[0])) if len(line) else 0j
        if abs(step) < 10:
            raise forms.ValidationError("Click both ends of the line on the map.")
        return self.cleaned_data | {"length_px": abs(step), "angle_deg": np.angle(step, deg=True)}


class ScaleForm(LineForm):
    length = forms.FloatField(min_value=0.01, max_value=1e5)
    unit_m = forms.TypedChoiceField(label="In", choices={1: "metres", FOOT_M: "feet"}, coerce=float)


class PictureForm(DrawnForm):
    file = forms.FileField(label="Picture", validators=[at_most(LARGEST_PICTURE), _named(SUFFIXES)])

    def clean(self) -> dict[str, Any]:
        found = self.cleaned_data
        corners = next((ring.tolist() for ring in found.get("drawn", [])), None)
        if corners and len(corners := corners[:-1]) != 4:
            raise forms.ValidationError("Mark the picture's four corners, or none.")
        return found | {"corners": corners}


class SoundingForm(ShapeForm):
    station, offset = _length("Station, {unit}"), _length("Offset, {unit}")
    result = forms.ChoiceField(
        choices={"hollow": "Hollow", "solid": "Solid"}, widget=forms.RadioSelect
    )
    note = forms.CharField(max_length=300, required=False)

    def shape(self) -> Shape:
        place = self.cleaned_data["station"], self.cleaned_data["offset"]
        if None in place:
            return super().shape()
        return tapped(shapely.Point(self.site.from_stations @ place), self.site.metre_px)

    @property
    def sounded(self) -> Sounded:
        found = self.cleaned_data
        return Sounded(found["shape"], found["result"] == "hollow", found["note"])


class SoundingsFileForm(DrawnForm):
    file = forms.FileField(
        label="Soundings",
        validators=[at_most(sounding_files.MAX_BYTES), _named(sounding_files.SUFFIXES)],
        help_text="The list of places with its results, another table, or a GIS file.",
    )
    rest_solid = forms.BooleanField(
        label="The whole deck was sounded, and the rest is solid", required=False
    )
