"""No value in a page's form or query string ends in a server error."""

import json
from html.parser import HTMLParser
from urllib.parse import urljoin

from tests.filled import client_of
from tests.guards.depth import some

ODD = ["a\0b", "a" * 3000, "9" * 5000, "9" * 20, "-1", "0", "1e308", "nan", "\u00b2", "\U0001f9f1"]
ODD_SHAPES = [
    "[" * 10**4,
    f"[[[{10**400}, 1]]]",
    "[[[NaN, 1], [2, 2], [3, 1]]]",
    "[[]]",
    '{"a": 1}',
    "7",
]
SQUARE = [[9, 9], [90, 9], [90, 90], [9, 90], [9, 9]]
FORMS = """/account/ /people/ /campaigns/new/ /campaigns/draft/design/ /campaigns/walls/raters/
    /campaigns/walls/raters/1/ /campaigns/draft/pairs/{pair}/ /agreement/{table}/
    /queries/{query}/ /library/ /library/cases/new/ /surveys/{survey}/zones/
    /surveys/{survey}/marks/ /surveys/{survey}/settings/ /surveys/{survey}/model/
    /decks/{deck}/prepare/ /decks/{deck}/soundings/ /decks/{deck}/settings/ /decks/{deck}/growth/"""
QUERIES = """/jobs/?page /campaigns/walls/agreement/?snapshot /campaigns/walls/agreement/?standard
    /agreement/{table}/?order /surveys/{survey}/blocks/?order /decks/{deck}/prepare/?tool"""


class Forms(HTMLParser):
    """Each as its method, its address, and values that it is likely to accept."""

    def __init__(self, html):
        super().__init__()
        self.found, self.select = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value, kind = given.get("name") or "", given.get("value"), given.get("type")
        if tag == "form":
            self.found.append((given.get("method", "get"), given.get("action", ""), {}))
        elif tag == "select":
            self.select = name
        elif tag == "option" and self.found and value:
            self.found[-1][2].setdefault(self.select, value)
        elif self.found and name and kind != "file" and name != "csrfmiddlewaretoken":
            shape = [SQUARE] if name.endswith("drawn") else SQUARE if name == "outline" else None
            usual = "1" if "required" in given or kind == "checkbox" else ""
            self.found[-1][2].setdefault(name, json.dumps(shape) if shape else value or usual)


def test_no_value_ends_in_a_server_error(filled, attempt):
    admin, sent = client_of(filled.admin), set()
    ids = {name: getattr(filled, name).pk for name in ("table", "query", "survey", "deck")}
    ids["pair"] = filled.draft.pairs.first().number
    forms = [
        ("get", page, {name: ""})
        for page, name in (q.split("?") for q in QUERIES.format(**ids).split())
    ]
    for page in some(FORMS.format(**ids).split(), 8):
        response = admin.get(page, follow=True)
        assert response.status_code == 200, page
        found = Forms(response.content.decode()).found
        forms += [(method, urljoin(page, action), values) for method, action, values in found]
    for method, address, values in forms:
        if (form := (address, *values)) in sent or address == "/logout/":
            continue
        sent.add(form)
        changes = [
            {name: odd}
            for name in values
            for odd in (ODD_SHAPES if name.endswith(("drawn", "outline")) else ODD)
        ]
        for change in some(changes, 2):
            with attempt(address, change):
                getattr(admin, method)(address, values | change)
    assert len(sent) > 10


def test_an_outline_that_is_none_is_refused_by_its_form(filled):
    chainages = {"name": "A", "from_m": 0, "to_m": 1}
    owner = client_of(filled.owner)
    for odd in (*ODD_SHAPES[:3], *ODD_SHAPES[4:], "[[1,", "[0," * 900 + "0" + "]" * 900):
        zone = owner.post(f"/surveys/{filled.survey.pk}/zones/", chainages | {"outline": odd})
        area = owner.post(f"/decks/{filled.deck.pk}/prepare/", {"tool": "area", "area-drawn": odd})
        assert "That is no outline" in zone.text
        assert "That is no outline" in area.text
        # The page's script would fail to draw it, and sending it again would fail again.
        assert 'name="outline">' in zone.text
        assert 'name="area-drawn">' in area.text
