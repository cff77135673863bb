import hashlib
import secrets
from datetime import datetime, timedelta
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

INVITATION_LIFE = timedelta(days=14)
BETWEEN_RESET_MAILS = timedelta(minutes=15)


class Role(models.TextChoices):
    RATER = "rater"
    ENGINEER = "engineer"
    ADMIN = "admin"


class Users(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        """Phones capitalise the first letter, so names match in any letter case."""
        return self.get(username__iexact=username)


class User(AbstractBaseUser):
    username = models.CharField(
        "user name", max_length=80, unique=True, validators=[UnicodeUsernameValidator()]
    )
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=10, choices=Role)
    is_active = models.BooleanField(default=True)
    joined_at = models.DateTimeField(default=timezone.now)
    reset_mailed_at = models.DateTimeField(null=True, blank=True)

    USERNAME_FIELD = "username"
    objects: ClassVar[Users] = Users()

    class Meta:
        ordering = [Lower("username")]
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="one_user_a_name",
                violation_error_message="That user name is taken. Choose another.",
            ),
            models.CheckConstraint(condition=models.Q(role__in=Role.values), name="known_role"),
        ]

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def assesses(self) -> bool:
        return self.role != Role.RATER


def digest_of(secret: str) -> str:
    """A secret has 256 random bits, so a fast hash without salt is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def new_secret() -> tuple[str, str]:
    """A secret to show once, and the digest to store."""
    secret = secrets.token_hex(32)
    return secret, digest_of(secret)


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def usable(self) -> InvitationQuerySet:
        return self.filter(used_at=None, created_at__gt=timezone.now() - INVITATION_LIFE)


class Invitation(models.Model):
    """A one-time link that creates an account, or sets the password of `user`."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=Role)
    note = models.CharField(max_length=200, blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    created_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return self.note or f"A new {self.role}"

    @property
    def expires_at(self) -> datetime:
        return self.created_at + INVITATION_LIFE

    @property
    def email(self) -> str:
        """The note, if that is an email address."""
        try:
            validate_email(self.note)
        except ValidationError:
            return ""
        return self.note


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
