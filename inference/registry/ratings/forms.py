from typing import Any

from django import forms
from django.db.models import Q

from inference.registry.models import SIMILARITY, ModelVersion
from inference.similarity.cards import Recipe
from labelling.models import Campaign, Rater

MOST_CHOSEN = 5000


class TrainingForm(forms.Form):
    leave_out = forms.ModelMultipleChoiceField(Rater.objects.none(), required=False)
    from_starter = forms.BooleanField(
        label="Start from the starter model",
        required=False,
        help_text="It helps a small campaign, but the result rests partly on simulated ratings.",
    )
    epochs = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=1000,
        help_text=f"Passes over the pairs. Leave empty for {Recipe().epochs}.",
    )
    seed = forms.IntegerField(
        initial=0, min_value=0, max_value=2**31, help_text="Chooses which pairs are held out."
    )
    network = forms.TypedChoiceField(
        choices=[
            ("", "Fissura's: seconds to minutes"),
            (4, "The paper's, four times narrower: far slower"),
            (1, "The paper's at full size: hours without a GPU"),
        ],
        coerce=int,
        empty_value=None,
        required=False,
        help_text=f"The paper's is there for comparison, and takes {Recipe.paper().epochs} epochs.",
    )

    def __init__(self, *args: Any, campaign: Campaign, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["leave_out"].queryset = campaign.raters.filter(answered__gt=0)  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        """The options of `new_training`."""
        narrowing = self.cleaned_data.pop("network", None)
        return self.cleaned_data | {"paper_preset": bool(narrowing), "narrowing": narrowing or 1}


class ModelField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: ModelVersion) -> str:
        return f"{obj}, {'the active one' if obj.active else 'trained on this campaign'}"


class ChoiceForm(forms.Form):
    version = ModelField(
        ModelVersion.objects.none(),
        label="Model",
        empty_label=None,
        help_text="One that was trained on this campaign knows best what it still lacks.",
    )
    count = forms.IntegerField(label="Pairs to add", initial=50, min_value=1, max_value=MOST_CHOSEN)

    def __init__(self, *args: Any, campaign: Campaign, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        own = Q(snapshot__campaign=campaign)
        versions = ModelVersion.objects.filter(own | Q(kind=SIMILARITY, active=True))
        self.fields["version"].queryset = versions  # type: ignore[attr-defined]
        self.fields["version"].initial = versions.filter(own).first()
