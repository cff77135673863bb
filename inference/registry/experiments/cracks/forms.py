from django import forms

from inference.registry.experiments.forms import scale_field, seed_field
from labelling.models import Campaign


class CrackExperimentForm(forms.Form):
    campaign = forms.ModelChoiceField(
        Campaign.objects.exclude(state=Campaign.State.DRAFT),
        empty_label="A simulated campaign of the paper's size",
        required=False,
    )
    experts = forms.CharField(
        label="Its group of experts",
        max_length=80,
        required=False,
        help_text="Nine cases use their ratings alone. Leave it empty if they are called Experts.",
    )
    paper_preset = forms.BooleanField(
        label="Use the paper's network, loss and schedule, in place of ours", required=False
    )
    scale = scale_field(
        quick="to 3,000 pairs and a narrow version of the paper's network. A few minutes",
        full="up to 100,000 pairs. With the paper's network, for a GPU",
    )
    seed = seed_field()
