import re
from typing import Any

from django import forms

from fissura.accounts.models import User
from labelling.models import MAX_PAIRS, Campaign

MOST_INVITATIONS = 500
BETWEEN_ADDRESSES = re.compile(r'[\s,;:|<>()\[\]"\u200b\ufeff\u201c\u201d]+')


def _group_field() -> forms.CharField:
    return forms.CharField(
        max_length=80,
        required=False,
        widget=forms.TextInput({"list": "groups"}),
        help_text="Such as Experts or MSc students. Agreement is reported for each group.",
    )


class InviteRatersForm(forms.Form):
    people = forms.CharField(
        label="Names or email addresses",
        widget=forms.Textarea({"rows": 4}),
        help_text="One on each line. Each gets a link of their own.",
    )
    group = _group_field()

    def clean_people(self) -> list[str]:
        people: dict[str, str] = {}
        for line in self.cleaned_data["people"].splitlines():
            # A mail program copies several addresses onto one line.
            words = (word.strip("'.\u2018\u2019") for word in BETWEEN_ADDRESSES.split(line))
            addresses = [word for word in words if "@" in word[1:-1]]
            for person in addresses or [line.strip().strip("\ufeff,; \t")]:
                people.setdefault(person.casefold(), person[:200])
        people.pop("", None)
        if len(people) > MOST_INVITATIONS:
            raise forms.ValidationError(f"Invite at most {MOST_INVITATIONS} people at a time.")
        return list(people.values())


class AddRaterForm(forms.Form):
    user = forms.ModelChoiceField(User.objects.none(), label="Account", empty_label="Choose one")
    group = _group_field()

    def __init__(self, *args: Any, campaign: Campaign, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        others = User.objects.filter(is_active=True).exclude(raters__campaign=campaign)
        self.fields["user"].queryset = others  # type: ignore[attr-defined]


class GroupForm(forms.Form):
    name = forms.CharField(label="Group", max_length=80, widget=forms.TextInput({"list": "groups"}))
    reserved = forms.IntegerField(
        label="Ratings of each pair kept for it",
        min_value=0,
        max_value=50,
        initial=2,
        help_text="With 2 or more, the group has enough overlap for an alpha of its own.",
    )


class RaterForm(forms.Form):
    group = _group_field()
    quota = forms.IntegerField(
        label="Most pairs",
        required=False,
        min_value=1,
        max_value=MAX_PAIRS,
        help_text="Leave empty to use the campaign's limit. The common set comes on top.",
    )
    standard = forms.BooleanField(
        label="Standard rater, with whom the others are compared", required=False
    )
