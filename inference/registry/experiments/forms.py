"""What the forms of all experiments ask."""

from django import forms


def scale_field(*, quick: str, full: str) -> forms.ChoiceField:
    choices = [("quick", f"Quick: reduced, {quick}"), ("full", f"Full: {full}")]
    return forms.ChoiceField(choices=choices, initial="quick", widget=forms.RadioSelect)


def seed_field() -> forms.IntegerField:
    return forms.IntegerField(
        initial=0,
        min_value=0,
        max_value=2**31,
        help_text="Run it again with another seed to see how much of a difference is chance.",
    )
