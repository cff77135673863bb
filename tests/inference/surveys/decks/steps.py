"""A deck whose every defect is known, and what a client does with it."""

import json

import numpy as np
from scipy.ndimage import gaussian_filter

from inference.surveys.decks.models import Deck
from tests.inference.decks.thermograms import north_up, save_tiff
from tests.inference.surveys.steps import post, send

SHAPE, PIXEL_M, WEST, NORTH = (160, 500), 0.04, 680_400, 5_300_000
"""There, a metre of UTM is a metre on the ground."""
UTM = {"crs": "EPSG:32614", "transform": north_up(WEST, NORTH, PIXEL_M)}
DISCS = [(2.4, 2, 0.8), (7, 4.2, 0.6), (12.6, 2.4, 0.7), (17.2, 4, 0.5)]
"""Station, offset and radius, on a deck of 20 by 6.4 m."""
DECK_M2, AREAS_M2 = 128, [np.pi * radius**2 for *_, radius in DISCS]


def delaminated(discs=DISCS):
    offsets, stations = (np.indices(SHAPE) + 0.5) * PIXEL_M
    return np.any([np.hypot(stations - s, offsets - o) < r for s, o, r in discs], axis=0)


def celsius(discs=DISCS, contrast_c=1.5, noise_c=0.06):
    noise = np.random.default_rng(0).normal(0, noise_c, SHAPE)
    return 24 + contrast_c * gaussian_filter(delaminated(discs).astype(float), 1.5) + noise


def mosaic(folder, values=None, **place):
    return save_tiff(folder / "deck.tif", celsius() if values is None else values, **UTM | place)


def announce(client, path, **settings):
    files = [{"name": path.name, "size": path.stat().st_size}]
    return post(client, "/api/decks/", **{"title": "Park River", "uploads": files} | settings)


def upload(client, work, path, **settings):
    made = announce(client, path, **{"night": False} | settings).json()
    send(client, made["uploads"][0], path.read_bytes())
    work()
    return Deck.objects.get(pk=made["id"])


def quantities(client, deck):
    findings = client.get(f"/api/decks/{deck.pk}/").json()["findings"]
    return {row["part"]: row for row in findings["quantities"]}


def defects(client, deck):
    listed = client.get(f"/api/decks/{deck.pk}/defects/").json()["defects"]
    return {row["defect"]: row for row in listed}


def rule(client, deck, action, name=None, **details):
    row = defects(client, deck)[name] if name else None
    seen = {"defect": row["id"], "base": row["base"]} if row else {}
    return post(client, f"/api/decks/{deck.pk}/defects/", action=action, **seen | details)


def rectangle(start, end, left, right):
    """Its corners in pixels."""
    corners = [(start, left), (end, left), (end, right), (start, right)]
    return (np.array(corners) / PIXEL_M).tolist()


def use(client, deck, page, tool, drawn=None, **fields):
    """One of a page's forms. Returns what the page then objects to, if anything."""
    sent = {f"{tool}-{name}": value for name, value in fields.items()}
    sent |= {"tool": tool, f"{tool}-drawn": json.dumps(drawn and [drawn])}
    response = client.post(f"/decks/{deck.pk}/{page}/", sent)
    if response.status_code == 302:
        return ""
    return " ".join(map(" ".join, response.context["forms"][tool].errors.values()))


def change(client, deck, **settings):
    response = client.patch(f"/api/decks/{deck.pk}/", settings, "application/json")
    assert response.status_code == 200, response.json()


def page(client, deck, tab=""):
    response = client.get(f"/decks/{deck.pk}/{tab}")
    assert response.status_code == 200
    return response.content.decode()


def deliver(client, deck, work, folder):
    assert post(client, f"/api/decks/{deck.pk}/reports/").status_code == 202
    assert (job := work()).state == "done", job.message
    for name, address in client.get(f"/api/decks/{deck.pk}/").json()["downloads"].items():
        (folder / name).write_bytes(b"".join(client.get(address).streaming_content))
