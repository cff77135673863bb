"""A survey's reports."""

from django.db import models
from django.db.models.signals import post_delete
from django.utils import timezone

from fissura import storage
from fissura.accounts.models import User
from inference.surveys.models.fields import Filed
from inference.surveys.models.survey import Survey


class Delivery(Filed):
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="deliveries")
    sizes = models.JSONField()
    transform = models.JSONField()
    """Of its GeoTIFFs, by which lines that were drawn over them are placed."""
    summary = models.CharField(max_length=500)
    edits = models.PositiveIntegerField(default=0)
    """The survey's, when the writing began."""
    reviewed = models.BooleanField(default=True)
    """False if a lining's review had not come far enough to stop."""
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return self.summary


post_delete.connect(storage.discard_files_of, Delivery)
