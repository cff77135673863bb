"""A survey's files as they were sent."""

from django.db import models
from django.db.models.signals import post_delete

from fissura import storage
from inference.surveys.models.survey import Survey


class UploadQuerySet(models.QuerySet["Upload"]):
    def unfinished(self) -> UploadQuerySet:
        return self.filter(received__lt=models.F("size"))


class Upload(models.Model):
    """A file as it came. It arrives in pieces, which are then joined."""

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    stamp = models.CharField(max_length=64, blank=True)
    """The sender's own mark, by which it knows the file again when it resumes."""
    received = models.PositiveBigIntegerField(default=0)
    file = models.CharField(max_length=100, blank=True)

    objects = UploadQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(received__lte=models.F("size")), name="no_more_than_the_file"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Piece(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    offset = models.PositiveBigIntegerField()
    file = models.CharField(max_length=100)

    class Meta:
        ordering = ["offset"]
        constraints = [models.UniqueConstraint("upload", "offset", name="one_piece_a_place")]

    def __str__(self) -> str:
        return f"{self.upload} from byte {self.offset}"


post_delete.connect(storage.discard_files_of, Upload)
post_delete.connect(storage.discard_files_of, Piece)
