from django import forms


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Model file",
        widget=forms.FileInput({"accept": ".safetensors"}),
        help_text="A .safetensors file that Fissura trained. It cannot run code.",
    )
