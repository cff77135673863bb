"""Invitations by email, where FISSURA_EMAIL_URL is set."""

import logging
from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMessage, mailers

from fissura.accounts.models import INVITATION_LIFE, Invitation

logger = logging.getLogger(__name__)


def send_invitations(invitations: Sequence[tuple[Invitation, str]], *, purpose: str) -> set[int]:
    """Mail each invitation that has an address, and return the ids of those that were sent."""
    addressed = [(invitation, path) for invitation, path in invitations if invitation.email]
    sent: set[int] = set()
    if not (settings.SENDS_EMAIL and addressed):
        return sent
    purpose = " ".join(purpose.split())
    try:
        with mailers.default as mailer:
            for invitation, path in addressed:
                body = (
                    f"{invitation.created_by} invites you to {purpose}.\n\n"
                    f"Your link works once, within {INVITATION_LIFE.days} days:\n"
                    f"{settings.PUBLIC_URL}{path}\n"
                )
                subject = f"Invitation to {purpose}"
                mailer.send_messages([EmailMessage(subject, body, to=[invitation.email])])
                sent.add(invitation.pk)
    except OSError as error:
        logger.warning("An invitation could not be mailed: %s", error)
    return sent
