"""Photos as they are stored and shown."""

from io import BytesIO

from PIL import Image

LONGEST_PX = 4096
"""The most that a tablet's browser shows as one picture."""


def as_jpeg(image: Image.Image) -> bytes:
    """Encoded afresh, which leaves the photo's location and other metadata behind."""
    content = BytesIO()
    image.info = {}
    image.save(content, "JPEG", quality=92)
    return content.getvalue()
