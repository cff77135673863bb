from typing import Any

from django import forms

from fissura.accounts.models import User
from fissura.limits import at_most
from inference.library.cases.actions import as_known, known_causes
from inference.library.forms import PhotosForm
from inference.library.models import Case, Origin, Query
from labelling import archives


class CaseForm(forms.ModelForm):  # type: ignore[type-arg]
    cause_origin = forms.ChoiceField(
        label="How the cause is known",
        choices=[(origin, origin.label) for origin in (Origin.ASSUMED, Origin.CONFIRMED)],
        widget=forms.RadioSelect,
    )

    class Meta:
        model = Case
        fields = ["title", "building", "notes", "cause", "cause_origin", "evidence"]
        labels = {"building": "Kind of building"}
        help_texts = {
            "building": "Such as: brick terraced house on strip footings.",
            "cause": "If it is known. Choose one that the library has, where one fits. Left and "
            "right are as seen from outside.",
            "evidence": "What confirmed it: a trial pit, levelling, monitoring, opening up.",
        }
        widgets = {
            "cause": forms.TextInput({"list": "causes", "autocomplete": "off"}),
            "notes": forms.Textarea({"rows": 3}),
            "evidence": forms.Textarea({"rows": 3}),
        }

    def __init__(self, *args: Any, causes: list[str] | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.causes = known_causes() if causes is None else causes

    def clean_cause(self) -> str:
        if not self.cleaned_data["cause"] and self.instance.state == Case.State.LISTED:
            raise forms.ValidationError("A case in the library needs a cause. Retire it first.")
        return as_known(self.cleaned_data["cause"], self.causes)

    def clean(self) -> None:
        if self.cleaned_data.get("cause_origin") == Origin.CONFIRMED:
            for field in ("cause", "evidence"):
                if self.cleaned_data.get(field) == "":
                    self.add_error(field, f"A case that was confirmed on site needs its {field}.")


class ElevationForm(forms.Form):
    name = forms.CharField(
        label="This elevation", max_length=140, help_text="Such as: front, or north gable."
    )


class FilingForm(ElevationForm):
    case: forms.ModelChoiceField[Case] = forms.ModelChoiceField(
        None, required=False, empty_label="A new case"
    )
    title = forms.CharField(label="Title of a new case", max_length=150, required=False)
    field_order = ["case", "title", "name"]

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["case"].queryset = own = Case.objects.filter(owner=user)  # type: ignore[attr-defined]
        if not own.exists():
            self.fields["case"].widget = forms.HiddenInput()

    def clean(self) -> None:
        if not self.cleaned_data.get("case") and not self.cleaned_data.get("title"):
            self.add_error("title", "Give the new case a title, or choose a case.")


class CloseUpForm(PhotosForm):
    caption = forms.CharField(required=False, max_length=300)


class ListingForm(forms.Form):
    elevations: forms.ModelMultipleChoiceField[Query] = forms.ModelMultipleChoiceField(
        None,
        label="Elevations that show the cause",
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    def __init__(self, *args: Any, case: Case) -> None:
        elevations = case.elevations.order_by("pk")
        listed = [*elevations.filter(entries__retired=False)] or [
            each for each in elevations if each.geometry and not each.doubts_way_up
        ]
        super().__init__(*args)
        self.initial["elevations"] = listed
        self.fields["elevations"].queryset = elevations  # type: ignore[attr-defined]


class ZipForm(forms.Form):
    file = forms.FileField(
        label="Zip of cases",
        validators=[at_most(archives.MAX_BYTES)],
        widget=forms.FileInput({"accept": ".zip"}),
    )
