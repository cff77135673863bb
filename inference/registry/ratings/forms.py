from typing import Any

from django import forms

from inference.similarity.cards import Recipe
from labelling.models import Campaign, Rater


class TrainingForm(forms.Form):
    leave_out = forms.ModelMultipleChoiceField(
        Rater.objects.none(),
        label="Leave these raters out",
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    from_starter = forms.BooleanField(
        label="Start from the starter model",
        required=False,
        help_text="It helps a small campaign, but the result rests partly on simulated ratings.",
    )
    epochs = forms.IntegerField(
        initial=Recipe().epochs, min_value=1, max_value=1000, help_text="Passes over the pairs."
    )
    seed = forms.IntegerField(
        initial=0, min_value=0, max_value=2**31, help_text="Chooses which pairs are held out."
    )

    def __init__(self, *args: Any, campaign: Campaign, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["leave_out"].queryset = campaign.raters.filter(answered__gt=0)  # type: ignore[attr-defined]
