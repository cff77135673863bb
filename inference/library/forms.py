from typing import Any

from django import forms

from fissura.limits import at_most
from inference.facades.photos import HEIF_SUFFIXES
from inference.facades.reading import NOT_IMAGES
from inference.library.models import Origin
from inference.library.queries import MAX_BYTES, SIDES_M, WIDTHS_MM

PHOTOS = ",".join(["image/*", *HEIF_SUFFIXES])


class PhotoForm(forms.Form):
    photo = forms.FileField(
        validators=[at_most(MAX_BYTES)],
        widget=forms.FileInput({"accept": PHOTOS}),
        help_text="JPEG, HEIC or PNG, taken from any angle.",
    )


class WidthForm(forms.Form):
    width_mm = forms.FloatField(
        label="Widest crack (mm)",
        required=False,
        min_value=WIDTHS_MM[0],
        max_value=WIDTHS_MM[1],
        help_text="A line drawing does not show widths. Severity can be scored only with one.",
    )


def _side(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=SIDES_M[0], max_value=SIDES_M[1])


class QueryForm(WidthForm):
    file = forms.FileField(
        label="Drawing or pattern",
        validators=[at_most(MAX_BYTES)],
        widget=forms.FileInput({"accept": ",".join([PHOTOS, *NOT_IMAGES])}),
        help_text="A scanned sketch, a pattern's JSON, or a grid of crack widths as CSV or NPY.",
    )
    inside = forms.BooleanField(label="Seen from inside", required=False)
    width_m = _side("Facade's width (m)")
    height_m = _side("Facade's height (m)")

    def clean(self) -> dict[str, Any]:
        size_m = [self.cleaned_data.pop(side, None) for side in ("width_m", "height_m")]
        if any(size_m) and not all(size_m):
            raise forms.ValidationError("Give both the facade's width and its height, or neither.")
        return self.cleaned_data | {"size_m": size_m if all(size_m) else None}


class FilterForm(forms.Form):
    words = forms.CharField(label="Search", required=False, widget=forms.SearchInput)
    origin = forms.ChoiceField(
        label="How the cause is known", required=False, choices=[("", "Any"), *Origin.choices]
    )
    show = forms.ChoiceField(
        required=False,
        choices=[
            ("", "All in use"),
            ("cases", "Engineers' cases"),
            ("generated", "Generated patterns"),
            ("retired", "Retired cases"),
        ],
    )
