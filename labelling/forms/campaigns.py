from typing import Any

from django import forms

from crackgen.pairs import PAPER_MIX
from crackgen.raters import SIMILARITY_SCALE
from fissura.limits import at_most
from labelling import archives
from labelling.catalogue import installed_catalogue
from labelling.models import MAX_SEED, Campaign, Pair
from labelling.questions import CONSENT, RESERVED_KEYS, CampaignQuestion, key_for

MOST_QUESTIONS = 6
MOST_LABELS = 9
"""Each label has a digit key."""
SHARES = [f"share_{number}" for number in range(len(PAPER_MIX))]


class SettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    """What may still change after a campaign has opened."""

    repeats_percent = forms.FloatField(
        label="Hidden repeats (%)",
        min_value=0,
        max_value=100,
        help_text="Pairs that come again unannounced show how consistent each rater is.",
    )

    class Meta:
        model = Campaign
        fields = ["title", "instructions", "common_pairs", "quota"]
        labels = {"common_pairs": "Pairs in the common set", "quota": "Most pairs for one rater"}
        help_texts = {
            "common_pairs": "Everyone rates these, so that each rater can be compared with the "
            "standard rater. Leave empty for 50, or a third of a small campaign.",
            "quota": "Keeps fast raters from using up the campaign. Leave empty for no limit.",
        }
        widgets = {
            "instructions": forms.Textarea({"rows": 5}),
            "consent": forms.Textarea({"rows": 3}),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.check_count:
            self.fields["common_pairs"].help_text += " Now that it is open, the set can only grow."
        self.initial["repeats_percent"] = f"{100 * self.instance.repeats:g}"

    def clean(self) -> dict[str, Any]:
        self.instance.repeats = self.cleaned_data.get("repeats_percent", 0) / 100
        return self.cleaned_data


class DesignForm(SettingsForm):
    """Everything about a new campaign or a draft, with the paper's design filled in."""

    images = forms.FileField(
        label="Zip of images",
        required=False,
        validators=[at_most(archives.MAX_BYTES)],
        widget=forms.FileInput({"accept": ".zip"}),
        help_text='Photos or drawings. Add a table with columns "left" and "right" to choose the '
        "pairs; without one, every image is paired about equally often.",
    )
    generate = forms.BooleanField(label="Use generated patterns instead", required=False)
    archetypes = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_SEED,
        help_text="The same design with the same seed gives the same pairs.",
    )
    scale = forms.CharField(
        label="Answers, from least to most",
        widget=forms.Textarea({"rows": 4}),
        help_text='One on each line. "I cannot say" is always offered too.',
    )

    class Meta(SettingsForm.Meta):
        fields = [
            *SettingsForm.Meta.fields,
            "planned_pairs",
            "ratings_per_pair",
            "archetypes",
            "consent",
        ]
        labels = SettingsForm.Meta.labels | {
            "planned_pairs": "Number of pairs",
            "ratings_per_pair": "Raters for each pair",
        }
        help_texts = SettingsForm.Meta.help_texts | {
            "planned_pairs": "The paper used 3,000, and advises at least 200 for training.",
            "consent": "Raters agree to this before they start. Leave empty to ask for none.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        campaign, catalogue = self.instance, installed_catalogue()
        self.fields["archetypes"].choices = [  # type: ignore[attr-defined]
            (name, f"{name}: {archetype.name}") for name, archetype in catalogue.archetypes.items()
        ]
        self.initial["archetypes"] = campaign.archetypes or list(catalogue.built_in)
        mix = campaign.mix or [round(100 * share) for share in PAPER_MIX.values()]
        for name, stratum, share in zip(SHARES, PAPER_MIX, mix, strict=True):
            label = f"{str(stratum).capitalize()} (%)"
            self.fields[name] = forms.IntegerField(
                label=label, min_value=0, max_value=100, initial=share
            )
        asked = campaign.asked
        self.is_new = campaign.pk is None
        self.asked_before = [(q.key, q.text, q.labels) for q in asked]
        self.initial["scale"] = "\n".join(asked[0].labels)
        if self.is_new:
            self.initial["consent"] = CONSENT
            self.fields["seed"].help_text += " Leave empty for a random one."
        else:
            self.initial["seed"] = campaign.seed
        for number in range(MOST_QUESTIONS):
            for part, label, length in [
                ("key", "Short name", 30),
                ("text", "Question", 200),
                ("hint", "Hint", 300),
            ]:
                initial = getattr(asked[number], part) if number < len(asked) else ""
                self.fields[f"{part}_{number}"] = forms.CharField(
                    label=label, max_length=length, required=False, initial=initial
                )

    def shares(self) -> list[forms.BoundField]:
        return [self[name] for name in SHARES]

    def question_rows(self) -> list[list[forms.BoundField]]:
        return [
            [self[f"{part}_{n}"] for part in ("key", "text", "hint")] for n in range(MOST_QUESTIONS)
        ]

    def changes_pairs(self) -> bool:
        """Questions count too, since worked examples and gold pairs hold answers to them."""
        asks_anew = self.asked_before != [(q.key, q.text, q.labels) for q in self.instance.asked]
        design = {"images", "generate", "planned_pairs", "archetypes", *SHARES}
        reseeded = self.instance.seed != self.initial.get("seed")
        return self.is_new or asks_anew or reseeded or not design.isdisjoint(self.changed_data)

    def clean_scale(self) -> list[str]:
        labels = [line.strip() for line in self.cleaned_data["scale"].splitlines() if line.strip()]
        if not 2 <= len(labels) <= MOST_LABELS or len(set(labels)) < len(labels):
            raise forms.ValidationError(
                f"Give 2 to {MOST_LABELS} different answers, one on each line."
            )
        return labels

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if data.get("seed") is not None:
            self.instance.seed = data["seed"]
        self.instance.mix = [data.get(name, 0) for name in SHARES]
        if sum(self.instance.mix) != 100:
            self.add_error(SHARES[-1], f"The shares add up to {sum(self.instance.mix)}, not 100.")
        if not (data.get("archetypes") or data.get("images") or self.instance.file):
            self.add_error("archetypes", "Choose at least one archetype, or upload images.")
        questions: dict[str, CampaignQuestion] = {}
        for number in range(MOST_QUESTIONS):
            name, text, hint = (
                data.get(f"{part}_{number}", "") for part in ("key", "text", "hint")
            )
            key = key_for(name)
            if text and (not key or key in (*questions, *RESERVED_KEYS)):
                self.add_error(f"key_{number}", "Give it a name of its own, such as colour.")
            elif text:
                labels = data.get("scale", SIMILARITY_SCALE)
                questions[key] = CampaignQuestion(key=key, text=text, hint=hint, labels=labels)
        if not questions and not self.errors:
            self.add_error("text_0", "Ask at least one question.")
        self.instance.questions = [
            question.model_dump(mode="json") for question in questions.values()
        ]
        return data


class PairForm(forms.ModelForm):  # type: ignore[type-arg]
    """Makes a pair a gold pair or a worked example, which both need the expected answers."""

    class Meta:
        model = Pair
        fields = ["role", "explanation"]
        labels = {"role": "Use"}
        help_texts = {"explanation": "Raters read this beside a worked example."}
        widgets = {"role": forms.RadioSelect, "explanation": forms.Textarea({"rows": 3})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.questions = self.instance.campaign.asked
        for question in self.questions:
            self.fields[f"answer_{question.key}"] = forms.TypedChoiceField(
                label=question.text,
                choices=[("", "No answer"), *enumerate(question.labels)],
                coerce=int,
                empty_value=None,
                required=False,
                initial=(self.instance.answers or {}).get(question.key),
            )

    def clean(self) -> dict[str, Any]:
        answers = {q.key: self.cleaned_data.get(f"answer_{q.key}") for q in self.questions}
        if self.cleaned_data.get("role") == Pair.Role.RATED:
            self.instance.answers = None
        elif any(answer is not None for answer in answers.values()):
            self.instance.answers = answers
        else:
            raise forms.ValidationError("Give the expected answer to at least one question.")
        return self.cleaned_data
