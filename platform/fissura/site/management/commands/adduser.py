from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from fissura.accounts.actions import invite, issue_token
from fissura.accounts.models import Role, User
from fissura.commands import FissuraCommand
from fissura.errors import Refused
from labelling.campaigns import campaign_named
from labelling.raters import group_named, join


class Command(FissuraCommand):
    help = (
        "Add an account, and print a one-time link that sets its password. "
        "For an account that exists with this role, it prints a new link or token."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", choices=Role.values, required=True)
        parser.add_argument("--campaign", metavar="SLUG", help="also make it a rater there")
        parser.add_argument("--group", default="", help="its group of raters in that campaign")
        parser.add_argument("--token", action="store_true", help="print an API token instead")

    @transaction.atomic
    def handle(self, *, name: str, role: str, group: str, token: bool, **options: Any) -> str:
        user = User.objects.filter(username__iexact=name).first() or _create(name, role)
        if user.role != role or not user.is_active:
            raise Refused(f"{user} exists with other access. Change that on the People page.")
        if options["campaign"]:
            campaign = campaign_named(options["campaign"])
            join(campaign, user, group=group_named(campaign, group[:80]))
        if token:
            return issue_token(user, "Made with fissura adduser")
        _, path = invite(role, user=user, note=f"Password for {user}")
        self.progress(f"This one-time link sets the password of {user}:")
        return (settings.PUBLIC_URL or "http://127.0.0.1:8000") + path


def _create(name: str, role: str) -> User:
    user = User(username=name, role=role)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refused(f"{name}: {error.messages[0]}") from error
    user.save()
    return user
