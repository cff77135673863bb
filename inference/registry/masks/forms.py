from typing import Any

from django import forms
from django.conf import settings

from fissura.fields import FilesField
from inference.registry.models import DataSet, ModelVersion
from inference.segmentation.kinds import KINDS
from inference.segmentation.recipes import MOST_MINUTES, PRESETS, Recipe

MOST_COMPARED = 5


class ImagesForm(forms.Form):
    images = FilesField(
        help_text="GeoTIFF, PNG or JPEG. Or one zip with an images folder and a masks folder."
    )
    masks = FilesField(
        required=False,
        help_text="Named as their images, with the target in white and the rest in black. For "
        f"more than {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files in all, send zips.",
    )


class DataSetForm(ImagesForm):
    field_order = ["title"]
    title = forms.CharField(max_length=200)
    credit = forms.CharField(
        max_length=500,
        required=False,
        help_text="Who made the images and masks, and the licence. Models carry it with them.",
    )
    simulated = forms.BooleanField(label="These images are simulated", required=False)


class VersionChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: ModelVersion) -> str:
        return f"{obj}{', active' * obj.active}: {obj.kind} from {obj.metadata['trained_on']}"


class VersionsChoice(VersionChoice, forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    widget = forms.CheckboxSelectMultiple


class TrainingForm(forms.Form):
    preset = forms.ChoiceField(
        label="Recipe",
        choices=PRESETS.items(),
        help_text="The papers' networks are far slower, and need hours or a GPU.",
    )
    start = VersionChoice(
        ModelVersion.objects.none(),
        label="Start from",
        empty_label="Nothing: train a new model",
        required=False,
        help_text="Fine-tuning needs fewer images and less time. It keeps the model's network.",
    )
    minutes = forms.FloatField(
        label="Time budget in minutes",
        initial=Recipe().minutes,
        min_value=0.1,
        max_value=MOST_MINUTES,
    )
    seed = forms.IntegerField(
        initial=0, min_value=0, max_value=2**31, help_text="Chooses which images are held out."
    )

    def __init__(self, *args: Any, dataset: DataSet, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        alike = [name for name, kind in KINDS.items() if kind.signal == KINDS[dataset.kind].signal]
        self.fields["start"].queryset = ModelVersion.objects.filter(kind__in=alike)  # type: ignore[attr-defined]


class CompareForm(forms.Form):
    versions = VersionsChoice(ModelVersion.objects.none(), label="Models")

    def __init__(self, *args: Any, dataset: DataSet, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        versions = ModelVersion.objects.filter(kind=dataset.kind)
        self.fields["versions"].queryset = versions  # type: ignore[attr-defined]
        self.initial["versions"] = [*versions[:1], *versions.filter(active=True)]

    def clean_versions(self) -> Any:
        if len(self.cleaned_data["versions"]) > MOST_COMPARED:
            raise forms.ValidationError(f"Choose at most {MOST_COMPARED} models.")
        return self.cleaned_data["versions"]
