from django import forms
from django.db.models import Count

from inference.decks.experiment.design import DELAMINATION, MOST_BRIDGES
from inference.registry.experiments.forms import scale_field, seed_field
from inference.registry.models import DataSet


class DeckExperimentForm(forms.Form):
    dataset = forms.ModelChoiceField(
        DataSet.objects.annotate(bridges=Count("images__structure", distinct=True)).filter(
            kind=DELAMINATION.name, bridges__gte=2, bridges__lte=MOST_BRIDGES
        ),
        label="Bridges",
        empty_label="Five simulated bridges",
        required=False,
        help_text=f"A data set of delamination is listed if it holds 2 to {MOST_BRIDGES} bridges.",
    )
    night = forms.BooleanField(
        label="They were seen by night, while the decks were cooling", required=False
    )
    scale = scale_field(
        quick="with narrow networks. About ten minutes",
        full="the paper's network and training. For a GPU",
    )
    seed = seed_field()
