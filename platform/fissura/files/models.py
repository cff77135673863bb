from uuid import uuid4

from django.db import models


class Tombstone(models.Model):
    """A file that no row names. Whichever machine first finds it due deletes it."""

    key = models.CharField(max_length=100, db_index=True)
    due_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key


class Hold(models.Model):
    """No file is deleted until this runs out, so that a backup finds all that its rows name."""

    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"Until {self.until}"


class Pairing(models.Model):
    """The one row names an empty file, by which the database knows its own store."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    mark = models.UUIDField(default=uuid4)

    def __str__(self) -> str:
        return self.key

    @property
    def key(self) -> str:
        return f"pairing/{self.mark.hex}"
