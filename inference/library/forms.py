from typing import Any

from django import forms

from crackgen.images import HEIF_SUFFIXES
from fissura.fields import FilesField, FilesInput
from fissura.limits import at_most
from inference.facades.orientation import DEGREES
from inference.facades.reading import NOT_IMAGES
from inference.library.models import Origin
from inference.library.queries import MAX_BYTES, SIDES_M, WIDTHS_MM

PHOTOS = ",".join(["image/*", *HEIF_SUFFIXES])


class LengthField(forms.FloatField):
    """As text, since a browser's number field would drop a decimal comma and make 0,5 into 5."""

    widget = forms.TextInput({"inputmode": "decimal"})

    def __init__(self, label: str, limits: tuple[float, float], **options: Any) -> None:
        low, high = limits
        super().__init__(label=label, required=False, min_value=low, max_value=high, **options)

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and value.replace(",", "."))


class PhotoForm(forms.Form):
    photo = forms.FileField(
        validators=[at_most(MAX_BYTES)],
        widget=forms.FileInput({"accept": PHOTOS}),
        help_text="JPEG, HEIC or PNG, taken from any angle.",
    )


class PhotosForm(forms.Form):
    photos = FilesField(validators=[at_most(MAX_BYTES)], widget=FilesInput({"accept": PHOTOS}))


class MarkingForm(PhotosForm):
    kind = forms.ChoiceField(
        label="What to mark",
        choices=[("cracks", "Cracks"), ("mortar", "Mortar, and the blocks between it")],
        initial="cracks",
        widget=forms.RadioSelect,
    )
    pixel_mm = LengthField(
        "Size of a pixel on the wall (mm)",
        (0.001, 10_000),
        help_text="If you know it, you also get areas in m².",
    )


class WidthForm(forms.Form):
    width_mm = LengthField(
        "Widest crack (mm)",
        WIDTHS_MM,
        help_text="A sketch shows no widths, and severity needs one.",
    )


class AgainForm(WidthForm):
    up = forms.ChoiceField(
        label="Where is the top of the facade, in the file?",
        choices=[(side, side.capitalize()) for side in DEGREES],
        widget=forms.RadioSelect({"class": "sides"}),
        required=False,
    )


class QueryForm(WidthForm):
    file = forms.FileField(
        label="Drawing or pattern",
        validators=[at_most(MAX_BYTES)],
        widget=forms.FileInput({"accept": ",".join([PHOTOS, *NOT_IMAGES])}),
        help_text="A scanned sketch, a pattern's JSON, or a grid of crack widths as CSV or NPY.",
    )
    inside = forms.BooleanField(label="Seen from inside", required=False)
    width_m = LengthField("Facade's width (m)", SIDES_M)
    height_m = LengthField("Facade's height (m)", SIDES_M)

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
