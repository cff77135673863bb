from functools import partial

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render

from fissura.accounts.access import ADMINS, UserRequest, allow
from fissura.deleting import Deletion, confirm
from fissura.errors import Refused
from fissura.jobs.actions import wake
from fissura.limits import at_most
from fissura.templating import posted
from inference.library.catalogue import actions


class AdditionForm(forms.Form):
    file = forms.FileField(
        label="TOML file",
        max_length=60,
        validators=[at_most(2**20)],
        widget=forms.FileInput({"accept": ".toml"}),
        help_text="It replaces any file of the same name.",
    )


@allow(ADMINS)
def catalogue(request: UserRequest) -> HttpResponse:
    form = AdditionForm(*posted(request))
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            return redirect(wake(actions.new_addition(file.name, file.read(), by=request.user)))
        except Refused as error:
            form.add_error("file", str(error))
    files = {
        name: content.decode("utf-8-sig", "replace")
        for name, content in actions.own_files().items()
    }
    return render(request, "library/catalogue.html", {"form": form, "files": files.items()})


@allow(ADMINS)
def delete(request: UserRequest, name: str) -> HttpResponse:
    deletion = Deletion(
        f"{name} from the catalogue",
        partial(actions.change_catalogue, {}, [name]),
        back="catalogue",
        note="Its archetypes leave the library. Campaigns keep the pairs that they have.",
        check=partial(actions.try_out, {}, [name]),
    )
    return confirm(request, deletion)
