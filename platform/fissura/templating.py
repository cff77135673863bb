"""Template tags and the form renderer that every page uses."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.html import format_html, json_script
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.safestring import SafeString, mark_safe

from fissura.charts import Spec

register = template.Library()

TONES = {
    "open": "good",
    "done": "good",
    "paused": "fair",
    "running": "fair",
    "parked": "fair",
    "failed": "bad",
}


class FormRenderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


def page_of(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any], size: int = 50) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def posted(request: HttpRequest) -> tuple[Any, Any]:
    """What binds a form, even when nothing was filled in."""
    return (request.POST, request.FILES) if request.method == "POST" else (None, None)


def is_update(request: HttpRequest) -> bool:
    """Whether a page that is already showing asks for a part of itself, such as a slow one."""
    return "HX-Request" in request.headers


def came_from(request: HttpRequest) -> str:
    """The page of this site that led here, if the browser tells."""
    page = request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, request.get_host()) else ""


@register.filter
def figure(value: float | None, digits: int = 2) -> str:
    return "undefined" if value is None else f"{value:z.{digits}f}".replace("-", "\u2212")


@register.filter
def percent(share: float) -> str:
    """Never 0 % or 100 %, which would claim a certainty that no estimate has."""
    return "over 99 %" if share > 0.99 else "under 1 %" if share < 0.01 else f"{100 * share:.0f} %"


@register.simple_tag
def chart(plot: Spec, description: str) -> SafeString:
    """A Plotly figure, which frontend/src/charts.ts draws."""
    return format_html(
        '<div class="chart" role="img" aria-label="{}">{}</div>',
        description,
        json_script(plot),
    )


@register.simple_tag(takes_context=True)
def tab(
    context: template.Context, text: str, route: str, *args: object, exact: bool = False
) -> SafeString:
    """A link that is marked while the page is at or under its address."""
    url, here = reverse(route, args=args), context["request"].path
    current = (
        mark_safe(' aria-current="page"')
        if here == url or (here.startswith(url) and not exact)
        else ""
    )
    return format_html('<a href="{}"{}>{}</a>', url, current, text)


@register.simple_tag(takes_context=True)
def action(
    context: template.Context, text: str, route: str, *args: object, look: str = ""
) -> SafeString:
    """A button that posts to a route."""
    return format_html(
        '<form method="post" action="{}">'
        '<input type="hidden" name="csrfmiddlewaretoken" value="{}">'
        '<button class="{}">{}</button></form>',
        *(reverse(route, args=args), get_token(context["request"]), look, text),
    )


@register.simple_tag
def deleting(text: str, route: str, *args: object, look: str = "") -> SafeString:
    """A button that opens the page of `fissura.deleting.confirm`."""
    url = reverse(route, args=args)
    return format_html('<form action="{}"><button class="{}">{}</button></form>', url, look, text)


@register.simple_tag
def tag(state: str, text: str = "") -> SafeString:
    tone = TONES.get(state, state)
    return format_html('<span class="tag {}">{}</span>', tone, text or state.capitalize())
