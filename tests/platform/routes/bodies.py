"""What to send to a route so that it does its work. A form that fails early would prove nothing."""

from django.core.files.uploadedfile import SimpleUploadedFile

from labelling.forms.campaigns import DesignForm
from tests.inference.library.patterns import LEFT, pattern, pattern_file
from tests.support import ANSWERS, PASSWORD, photo

QUERIES = {"api-values": "?x=9&y=9", "api-deck-values": "?x=9&y=9", "api-upload": "?offset=4"}


def bodies(made):
    """By route. Those under `json` are sent so; a file is a function that makes it."""

    def file(name, content):
        return lambda: SimpleUploadedFile(name, content)

    drawing, picture = file("wall.json", pattern_file(LEFT)), file("wall.jpg", photo(5))
    design = {field.name: field.value() for field in DesignForm() if field.value() is not None}
    passwords = dict.fromkeys(["password1", "password2"], PASSWORD)
    images = {"images": picture, "masks": picture}
    uploads = {"title": "New", "uploads": [{"name": "map.tif", "size": 9}]}
    case = {"title": "Shed", "cause": "Ivy", "cause_origin": "assumed"}
    experiment = {"scale": "quick", "seed": 0}
    return {
        "invitation": {"username": "newcomer"} | passwords,
        "account": {"name": "Another script"},
        "people": {"note": "Ann", "role": "engineer"},
        "change-access": {"role": "rater"},
        "new-campaign": design | {"title": "Roofs"},
        "design": {"title": "Gables", "repeats_percent": 5},
        "pair": {"role": "rated"},
        "raters": {"people": "Ann"},
        "rater": {"quota": 5},
        "api-rating": {"json": {"answers": ANSWERS, "comment": "A rater's own words"}},
        "upload-table": {"file": file("a.csv", b"item,ann,bob\na,1,2\nb,2,2\n")},
        "import-table": {"title": "Again"},
        **{route: {"file": drawing} for route in ("queries", "api-queries", "new-elevation")},
        "api-scores": {"json": {"first": pattern(LEFT), "second": pattern(LEFT)}},
        "query": {"width_mm": 4},
        "file-query": {"title": "Cottage", "name": "Back"},
        "api-tracing": {
            "json": {
                "revision": made.tracing.revision,
                "tracing": made.tracing.traced | {"inside": True},
            }
        },
        **dict.fromkeys(["new-case", "edit-case"], case),
        "catalogue": {"file": file("shops.toml", b'buildings = ["Shops"]')},
        "case": {"photos": picture},
        "markings": {"photos": picture, "kind": "cracks"},
        "list-case": {"elevations": made.elevation.pk},
        **{route: {"file": file("a.zip", b"PK")} for route in ("import-cases", "import-model")},
        "new-dataset": {"title": "Stones"} | images,
        "add-images": images,
        "train-masks": {"preset": "compact", "minutes": 1, "seed": 0},
        "compare": {"versions": made.mortar.pk},
        "choose-pairs": {"version": made.model.pk, "count": 2},
        **{f"new-{paper}-experiment": experiment for paper in ("crack", "tunnel", "deck")},
        "api-surveys": {"json": uploads | {"source": "depth"}},
        "api-decks": {"json": uploads | {"night": False}},
        "api-upload": {"json": "more"},
        "api-patch": {
            "json": {"action": "undo", "base": 2, "assessment": made.survey.assessment_id}
        },
        "survey-settings": {
            **{"title": "Box", "source": "depth", "pixel_mm": 5, "depth_unit_mm": 1},
            **{"left_name": "up", "right_name": "down", "tolerance_percent": 15},
        },
        "survey-zones": {"name": "Portal", "from_m": 0.2, "to_m": 0.8},
        "survey-marks": {"chainage_m": 0.5, "side": 1, "from_crown_m": 0.1, "note": "Damp"},
        "survey-lines": {"file": file("a.geojson", b"0"), "width_px": 3},
        "survey-model": {"version": made.tuning.version_id},
        "deck-model": {"version": made.deck.assessment.version_id},
        "flights": {"frames": file("a.csv", b"20.5,21")},
        "deck-settings": {"title": "Park", "night": False},
        "api-deck": {"json": {"title": "Park"}},
        "deck-prepare": {"tool": "area", "area-kind": "span", "area-end": 5},
        "deck-soundings": {"tool": "one", "one-result": "solid", "one-end": 2},
        "api-defects": {"json": {"action": "draw", "outline": [[9, 9], [9, 40], [40, 40]]}},
    }
