from django import forms

from fissura.limits import at_most
from inference.library.queries import MAX_BYTES, WIDTHS_MM


class WidthForm(forms.Form):
    width_mm = forms.FloatField(
        label="Widest crack (mm)",
        required=False,
        min_value=WIDTHS_MM[0],
        max_value=WIDTHS_MM[1],
        help_text="A line drawing does not show widths. Severity can be scored only with one.",
    )


class QueryForm(WidthForm):
    file = forms.FileField(
        label="Drawing or pattern",
        validators=[at_most(MAX_BYTES)],
        widget=forms.FileInput({"accept": "image/*,.json"}),
        help_text="PNG or JPEG, or a pattern's JSON.",
    )
    field_order = ["file", "width_mm"]
