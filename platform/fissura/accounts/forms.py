from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm, PasswordResetForm, UsernameField

from fissura.accounts.actions import claim_reset_mail
from fissura.accounts.models import Role, User


class NewAccountForm(BaseUserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}
        help_texts = {"username": "Letters, digits and @ . + - _ only."}


class ForgottenForm(PasswordResetForm):
    def get_users(self, email: str) -> Iterator[Any]:
        users: Any = super().get_users(email)
        return filter(claim_reset_mail, users)


class InviteForm(forms.Form):
    note = forms.CharField(label="Name or email address", max_length=200, required=False)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.ENGINEER)


class AccessForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)
    active = forms.BooleanField(required=False)


class TokenForm(forms.Form):
    name = forms.CharField(label="What will use it?", max_length=80)


class EmailForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["email"]
        help_texts = {"email": "Used only to send you a link if you forget your password."}
