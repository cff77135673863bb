from typing import Any

from django import forms

from inference.registry.experiments.forms import scale_field, seed_field
from inference.registry.models import DataSet
from inference.tunnels.experiment.design import JOINTS, MOST_TUNNELS


class TunnelExperimentForm(forms.Form):
    tunnel = forms.ChoiceField(
        label="Tunnel to learn from",
        required=False,
        help_text="Networks are tested on every tunnel of its data set. A data set of joints is "
        f"listed if it holds at most {MOST_TUNNELS} structures.",
    )
    scale = scale_field(
        quick="with small networks. About ten minutes",
        full="the paper's training and sampling. For a GPU",
    )
    seed = seed_field()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices: list[tuple[str, Any]] = [("", "The first of four simulated tunnels")]
        for dataset in DataSet.objects.filter(kind=JOINTS.name):
            names = dataset.images.order_by("structure").values_list("structure", flat=True)
            if 0 < len(names := names.distinct()[: MOST_TUNNELS + 1]) <= MOST_TUNNELS:
                choices.append((dataset.title, [(f"{dataset.pk}:{n}", n) for n in names]))
        self.fields["tunnel"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        """As `new_tunnel_experiment` takes it."""
        pk, _, train_on = self.cleaned_data.pop("tunnel", "").partition(":")
        dataset = DataSet.objects.filter(pk=pk).first() if pk else None
        return self.cleaned_data | {"dataset": dataset, "train_on": train_on}
