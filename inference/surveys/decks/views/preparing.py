"""The page on which a deck gets its outline, areas, scale and picture."""

from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import Deletion, confirm
from inference.surveys.decks import changing, forms
from inference.surveys.decks.figures import area_figures
from inference.surveys.decks.models import Area
from inference.surveys.decks.summary import area_text
from inference.surveys.decks.views.pages import Tool, mapped_deck, show_map, use_tools


@allow(ENGINEERS)
def prepare(request: UserRequest, pk: int) -> HttpResponse:
    deck, by = mapped_deck(pk), request.user

    def add_area(form: forms.AreaForm) -> None:
        fields = {name: form.cleaned_data[name] for name in ("kind", "name", "shape")}
        changing.add_area(Area(deck=deck, **fields), by=by)

    def set_outline(form: forms.OutlineForm) -> None:
        found = form.cleaned_data
        changing.set_outline(deck, found["shape"], trimmed=not found["drawn"], by=by)

    def set_direction(form: forms.DrawnForm) -> str:
        changing.set_direction(deck, form.cleaned_data.get("angle_deg"), by=by)
        said = f"The stations now rise towards {deck.site.heading}. The map has turned to match."
        messages.success(request, said)
        return f"{request.path}?tool=direction#"  # The address would keep the old view.

    def split(form: forms.SplitForm) -> None:
        changing.split(deck, form.cleaned_data["kind"], form.cleaned_data["cuts"], by=by)

    def set_scale(form: forms.ScaleForm) -> None:
        found = form.cleaned_data
        length_m = found["length"] * found["unit_m"]
        changing.set_scale(deck, length_px=found["length_px"], length_m=length_m, by=by)

    def lay_picture(form: forms.PictureForm) -> str:
        changing.lay_picture(deck, form.cleaned_data["file"], form.cleaned_data["corners"], by=by)
        return f"{deck.get_absolute_url()}#layer=visible"

    tools: dict[str, Tool] = {
        "area": (forms.AreaForm, add_area),
        "split": (forms.SplitForm, split),
        "outline": (forms.OutlineForm, set_outline),
        "direction": (forms.LineForm, set_direction),
        "straight": (forms.DrawnForm, set_direction),
        "scale": (forms.ScaleForm, set_scale),
        "picture": (forms.PictureForm, lay_picture),
    }
    first = "outline" if not deck.outline_checked else "area" if deck.pixel_m else "scale"
    tools = {first: tools[first]} | tools
    if isinstance(found := use_tools(request, deck, tools), HttpResponse):
        return found
    areas, site = list(deck.areas.all()), deck.site
    sizes = [(area, area_text(site, (area.shape & site.outline).area)) for area in areas]
    figures = area_figures(deck, areas)
    return show_map(request, deck, "prepare", figures, areas=sizes, steady=True, **found)


@allow(ENGINEERS)
def remove_area(request: UserRequest, pk: int) -> HttpResponse:
    area = get_object_or_404(Area, pk=pk)
    remove = partial(changing.remove_area, area, by=request.user)
    back, note = area.deck.page("prepare"), "The quantities will be worked out afresh."
    return confirm(request, Deletion(f"the area “{area}”", remove, back, note=note))
