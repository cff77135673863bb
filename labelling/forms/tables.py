from django import forms

from fissura.limits import at_most
from labelling import archives
from labelling.agreement import rows
from labelling.models import Campaign


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Ratings table",
        validators=[at_most(rows.MAX_BYTES)],
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"}),
        help_text="CSV, TSV or Excel, or a Zooniverse classification export.",
    )
    raters_in_rows = forms.BooleanField(label="Each row is a rater, not an item", required=False)


class ImportForm(forms.Form):
    title = forms.CharField(label="Title of the new campaign", max_length=200)
    into = forms.ModelChoiceField(
        Campaign.objects.filter(source=Campaign.Source.IMPORTED),
        label="Or add to a campaign imported before",
        empty_label="No, make a new campaign",
        required=False,
        help_text="Ratings that it already has are not added again.",
    )
    images = forms.FileField(
        label="Zip of the images",
        required=False,
        validators=[at_most(archives.MAX_BYTES)],
        widget=forms.FileInput({"accept": ".zip"}),
        help_text="Two for each item. You need them to train a model on these ratings.",
    )
