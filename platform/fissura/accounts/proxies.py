"""Who a request is from, and whether it was encrypted, when a proxy stands in between."""

from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from fissura.limits import Handler


def see_past_proxies(handle: Handler) -> Handler:
    """Middleware. Anyone can send these headers, so they count only if FISSURA_PROXIES says so."""

    def middleware(request: HttpRequest) -> HttpResponse:
        sent, plain = request.META, False
        if settings.PROXIES:
            # Each proxy appends the address that it saw. What stands before that is the client's.
            hops = sent.get("HTTP_X_FORWARDED_FOR", "").split(",")
            if address := _as_address(hops[-settings.PROXIES :][0]):
                sent["REMOTE_ADDR"] = address
            plain = sent.get("HTTP_X_FORWARDED_PROTO") == "http"
        # A proxy that says nothing would otherwise be redirected to itself for ever.
        sent["HTTP_X_FORWARDED_PROTO"] = "http" if plain else "https"
        return handle(request)

    return middleware


def _as_address(text: str) -> str:
    """Some proxies add the port."""
    text = text.strip()
    if text.startswith("[") or text.count(":") == 1:
        text = text.removeprefix("[").rpartition("]" if "]" in text else ":")[0]
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return ""
    return str(address.ipv4_mapped or address if isinstance(address, IPv6Address) else address)


def client_address(request: HttpRequest) -> str:
    return _as_address(request.META.get("REMOTE_ADDR", ""))


def throttled_address(request: HttpRequest) -> str | None:
    """One IPv6 subscriber has a whole /64 to choose from, so that counts as one address."""
    if ":" in (address := client_address(request)):
        return str(ip_network((address, 64), strict=False).network_address)
    return address or None
