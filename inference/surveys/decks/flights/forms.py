from typing import Any

from django import forms
from django.conf import settings
from django.core.files import File
from django.utils.text import capfirst

from fissura.fields import FilesField
from inference.decks.thermal.units import TITLES
from inference.surveys.decks.flights.actions import is_zip


class FramesForm(forms.Form):
    frames = FilesField(
        help_text="FLIR radiometric JPEGs, TIFFs or tables of temperatures. For more than "
        f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES}, send one zip. "
        f"Up to {settings.MAX_REQUEST_BYTES // 2**20 - 1} MB at a time."
    )
    match = forms.RegexField(
        r"^[^/.]|^$",
        label="Only names like",
        max_length=100,
        required=False,
        help_text="Such as *_R.JPG, to leave out the visible-light photos.",
        error_messages={"invalid": "Start it with a letter or a *, as in *_R.JPG."},
    )
    units = forms.TypedChoiceField(
        label="The files' values",
        choices={"": "As the files show"}
        | {units: capfirst(title) for units, title in TITLES.items() if units != "grey"},
        empty_value=None,
        required=False,
    )

    def clean_frames(self) -> list[File[Any]]:
        files = self.cleaned_data["frames"]
        if len(files) > 1 and any(map(is_zip, files)):
            raise forms.ValidationError("Send one zip by itself, or else frames and no zip.")
        if len({file.name for file in files}) < len(files):
            raise forms.ValidationError("Two of the files have one name. Rename one.")
        return files
