from typing import Any

import shapely
from django import forms
from django.core.validators import FileExtensionValidator
from django.db.models.fields.json import KT

from fissura.limits import at_most
from fissura.plain_json import CornersDecoder
from inference import vectors
from inference.registry.models import ModelVersion
from inference.segmentation.zones import divide
from inference.surveys.changing import MAPPING, NAMING, UNUSED
from inference.surveys.models import LININGS, Mark, Survey, Zone

MOST_CORNERS = 1000
USUAL = ("start_chainage_m", "left_name", "right_name", "pixel_mm", "depth_unit_mm")
NO_OUTLINE = "That is no outline. Draw it again."


class CornersField(forms.JSONField):
    """The map's script fills it in."""

    default_error_messages = {"invalid": NO_OUTLINE}

    def __init__(self) -> None:
        super().__init__(decoder=CornersDecoder, required=False, widget=forms.HiddenInput)


class SurveyForm(forms.ModelForm):  # type: ignore[type-arg]
    """Without an instance it only lays out the fields, which the page sends to the API."""

    class Meta:
        model = Survey
        fields = ["source", *NAMING, *MAPPING]
        widgets = {"source": forms.RadioSelect}
        labels = {"cylinder": "Unroll onto a plain cylinder"}
        help_texts = {
            "cylinder": "Only to compare with the published method. The fitted shape is better.",
            "left_name": "Your name for it, looking towards rising chainage.",
            "pixel_mm": "Blank is 5 for a scan, or as a GeoTIFF says. A PNG or JPEG needs it.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        sources: Any = self.fields["source"]
        sources.choices = LININGS
        for name, field in self.fields.items():
            users = [source for source, unused in UNUSED.items() if name not in unused]
            field.widget.attrs["data-for"] = " ".join(users)
        self.fields["pixel_mm"].widget.attrs["data-needed-for"] = r"\.(png|jpe?g|webp|bmp|gif)$"
        if self.instance.pk:
            for name in ("source", *UNUSED[Survey.Source(self.instance.source)]):
                del self.fields[name]

    def usual(self) -> list[forms.BoundField]:
        return [self[name] for name in USUAL]

    def rare(self) -> list[forms.BoundField]:
        return [field for field in (*self.mapping(), *self.naming()) if field.name not in USUAL]

    def naming(self) -> list[forms.BoundField]:
        return [self[name] for name in NAMING[1:] if name in self.fields]

    def mapping(self) -> list[forms.BoundField]:
        return [self[name] for name in MAPPING if name in self.fields]


class ZoneForm(forms.ModelForm):  # type: ignore[type-arg]
    from_m = forms.FloatField(label="From, m", required=False)
    to_m = forms.FloatField(label="To, m", required=False)
    outline = CornersField()

    class Meta:
        model = Zone
        fields = ["name", "outline", "course_mm", "left_out"]

    def clean(self) -> dict[str, Any]:
        found, frame = self.cleaned_data, self.instance.survey.frame
        if "outline" in self.errors:
            return found
        if not found["outline"]:
            if found.get("from_m") is None or found.get("to_m") is None:
                raise forms.ValidationError("Draw the zone on the map, or give its two chainages.")
            start, end = (frame.in_pixels(found[name], 0)[0] for name in ("from_m", "to_m"))
            found["outline"] = [
                [start, 0],
                [end, 0],
                [end, frame.extent.bottom],
                [start, frame.extent.bottom],
            ]
        try:
            corners = shapely.get_coordinates(shapely.Polygon(found["outline"]))
        except TypeError, ValueError, KeyError, shapely.errors.ShapelyError:
            raise forms.ValidationError(NO_OUTLINE) from None
        if not (abs(corners) < 1e12).all():
            raise forms.ValidationError(NO_OUTLINE)
        if len(corners) > MOST_CORNERS:
            raise forms.ValidationError(f"Draw the zone with at most {MOST_CORNERS} corners.")
        if divide(frame.extent, [corners.tolist()])[1].area < 32**2:
            raise forms.ValidationError(
                f"Too little of that zone lies on the map, which runs from {frame.stretch}. "
                "Move it, or make it larger."
            )
        return found | {"outline": corners.tolist()}


class MarkForm(forms.ModelForm):  # type: ignore[type-arg]
    chainage_m = forms.FloatField(label="Chainage, m")
    side = forms.TypedChoiceField(label="Wall", coerce=int)
    from_crown_m = forms.FloatField(label="From the crown, m", min_value=0)

    class Meta:
        model = Mark
        fields = ["note"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        walls: Any = self.fields["side"]
        walls.choices = list(zip((-1, 1), self.instance.survey.frame.sides, strict=True))

    def clean(self) -> dict[str, Any]:
        found, mark, frame = self.cleaned_data, self.instance, self.instance.survey.frame
        if not self.errors:
            mark.x, mark.y = frame.in_pixels(
                found["chainage_m"], found["side"] * found["from_crown_m"]
            )
            if not (0 <= mark.x < frame.extent.right and 0 <= mark.y < frame.extent.bottom):
                raise forms.ValidationError(
                    f"That place is off the map, which runs from {frame.stretch}. "
                    "Check it, or click on the map."
                )
        return found


class LinesForm(forms.Form):
    file = forms.FileField(
        label="Joint lines",
        validators=[
            at_most(vectors.MAX_BYTES),
            FileExtensionValidator([*(s[1:] for s in vectors.SUFFIXES), "zip"]),
        ],
        help_text="A GeoPackage, GeoJSON, or a Shapefile's .shp or zip.",
    )
    width_px = forms.FloatField(
        label="Width, px",
        initial=9,
        min_value=1,
        max_value=50,
        help_text="About that of a joint. In 5 mm pixels, 9 suits stone and 4 brick.",
    )
    replace = forms.BooleanField(
        label="Where the lines enclose blocks, they replace the model's joints",
        required=False,
        initial=True,
    )
    over = forms.ChoiceField(label="Drawn over", required=False)

    def __init__(self, *args: Any, survey: Survey) -> None:
        super().__init__(*args)
        field: Any = self.fields["over"]
        field.choices = [("", "Whichever they fit"), *((name, name) for name in survey.transforms)]
        if len(field.choices) == 2:
            field.widget = forms.HiddenInput()


class RunForm(forms.Form):
    version = forms.ModelChoiceField(ModelVersion.objects.none(), label="Model", empty_label=None)

    def __init__(self, *args: Any, survey: Survey) -> None:
        super().__init__(*args)
        field: Any = self.fields["version"]
        listed = ModelVersion.objects.filter(kind=survey.kind).defer("metadata")  # Cards are long.
        field.queryset = listed.annotate(trained_on=KT("metadata__trained_on"))
        field.label_from_instance = lambda v: f"{v}, trained on {v.trained_on}"
        field.initial = survey.assessment and survey.assessment.version
