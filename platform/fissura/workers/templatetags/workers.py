from django import template

from fissura.workers.queues import hindrances

register = template.Library()
register.simple_tag(hindrances)


@register.simple_tag
def is_hindered(queue: str) -> bool:
    return queue in hindrances()
