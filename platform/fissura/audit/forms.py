from datetime import UTC, datetime, time

from django import forms

from fissura.accounts.models import User
from fissura.audit.models import Event, EventQuerySet, Kind


def _date_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


class FilterForm(forms.Form):
    person = forms.CharField(required=False, max_length=80)
    kind = forms.ChoiceField(required=False, choices=[("", "All"), *Kind.choices])
    since = _date_field("From")
    until = _date_field("To")
    text = forms.CharField(required=False, max_length=200)

    def events(self) -> EventQuerySet:
        """None, if a filter cannot be read."""
        if not self.is_valid():
            return Event.objects.none()
        chosen = self.cleaned_data
        user = User.objects.filter(username__iexact=chosen["person"]).first()
        wanted = {
            "person": user.username if user else chosen["person"],
            "kind": chosen["kind"],
            "at__gte": chosen["since"] and datetime.combine(chosen["since"], time.min, UTC),
            "at__lte": chosen["until"] and datetime.combine(chosen["until"], time.max, UTC),
            "text__icontains": chosen["text"],
        }
        return Event.objects.filter(**{name: value for name, value in wanted.items() if value})
