"""Every route, by every method, as everyone, on real things. An unknown route fails the test."""

import gc
import json
import pickle
import re
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.db.models import F, Value
from django.db.models.functions import Concat
from django.http import HttpResponse, SimpleCookie
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import get_resolver, path, reverse
from drf_spectacular.generators import SchemaGenerator

from fissura import storage
from fissura.accounts.access import SIGNED_IN
from fissura.audit.models import Event
from fissura.jobs.actions import run_inline, wait_for
from fissura.jobs.running import run_job
from fissura.site.wording import WORDING
from inference.library.models import CloseUp
from inference.registry.models import ModelVersion
from inference.surveys.models import Survey
from inference.surveys.uploads import import_files
from inference.tunnels.simulation.scans import Scan
from tests.copies import tables
from tests.filled import CAST, PRIVATE, client_of
from tests.platform.routes import OWNER, RANKS, targets
from tests.platform.routes.bodies import QUERIES, bodies
from tests.support import ANSWERS, PASSWORD, photo

SAFE, UNSAFE = ("GET", "HEAD", "OPTIONS"), ("POST", "PUT", "PATCH", "DELETE")
CSRF = "x" * 32
MARKUP = "<marquee>"
TYPES = {
    *("application/json", "application/vnd.oai.openapi", "application/octet-stream"),
    *("application/pdf", "application/zip", "image/jpeg", "image/png", "text/csv", "text/plain"),
}
INLINE_SCRIPT = re.compile(
    r"""<script(?![^>]*\b(src=|type="application/json"))|<[^>]*\s(on[a-z]+|hx-on\S*)=|"""
    r"""=["']\s*(javascript|js):"""
)
NEEDS_MORE = {
    *("train", "survey-tune", "deck-tune", "calibrate", "api-proposals", "survey-recount"),
    *("forgotten", "new-password", "survey-cancel", "cancel-job", "introduction", "remove-demo"),
    "delete-from-catalogue",
}
"""These change nothing in the filled installation. Their own tests take them further."""


class Seen(NamedTuple):
    response: HttpResponse
    content: bytes
    statements: list
    events: list

    @property
    def status(self):
        """A way to the sign-in page counts as 401."""
        to_login = self.response.get("Location", "").startswith("/login/?next=")
        return 401 if to_login else self.response.status_code

    @property
    def writes(self):
        return [s for s in self.statements if re.match(r"\s*(INSERT|UPDATE|DELETE)", s)]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.fixture
def ask(filled, monkeypatch):
    """Makes one request, and takes back whatever it did."""

    def hurry(job, seconds):
        if job.function.endswith(".score"):  # Without a worker, its route would answer 503.
            run_job(job.pk)
            job.refresh_from_db()
        return job

    get_resolver().check()
    monkeypatch.setattr("django.test.client.store_rendered_templates", lambda *a, **k: None)
    for module in [m for m in sys.modules.values() if vars(m).get("wait_for") is wait_for]:
        monkeypatch.setattr(module, "wait_for", hurry)
    sessions = {who: client_of(getattr(filled, who)).session.session_key for who in CAST}
    client = Client(enforce_csrf_checks=True, raise_request_exception=False)
    sendable, last = bodies(filled), Event.objects.latest("pk").pk

    def ask(who, method, target, *, token=False, csrf=True, query=""):
        headers, cookies = {"X-CSRFToken": CSRF} if csrf else {}, {"fissura_csrf": CSRF}
        if token:
            headers["Authorization"] = f"Token {filled.tokens[who]}"
        elif who:
            cookies["fissura_session"] = sessions[who]
        client.cookies = SimpleCookie(cookies)
        body = sendable.get(target.route, {"json": {}} if target.is_api else {})
        if method in SAFE:
            sent = ()
        elif "json" in body:
            sent = json.dumps(body["json"]), "application/json"
        else:
            fields = {name: value() if callable(value) else value for name, value in body.items()}
            sent = encode_multipart(BOUNDARY, fields), MULTIPART_CONTENT
        address, statements = target.path + (query or QUERIES.get(target.route, "")), []

        def note(run, sql, *rest):
            statements.append(sql)
            return run(sql, *rest)

        with undone():
            with connection.execute_wrapper(note):
                response = client.generic(method, address, *sent, headers=headers)
                content = response.getvalue()
            recorded = any("audit_event" in sql for sql in statements)
            events = list(Event.objects.filter(pk__gt=last)) if recorded else []
        return Seen(response, content, statements, events)

    gc.freeze()  # Or thousands of requests keep sweeping all that has been imported.
    yield ask
    gc.unfreeze()


def put_markup_in_every_name():
    for model in tables():
        for field in model._meta.local_fields:
            if field.name in ("title", "name", "caption", "note", "building", "cause", "credit"):
                named = model._base_manager.exclude(**{field.name: ""})
                named.update(**{field.name: Concat(Value(MARKUP), F(field.name))})


def faults_of_any_response(seen, who, method, target):
    response = seen.response
    kind = response.get("Content-Type", "").partition(";")[0]
    if seen.status >= 500:
        yield f"is a server error: {response.exc_info and response.exc_info[1]!r}"
    if response.get("X-Content-Type-Options") != "nosniff":
        yield "may be sniffed"
    if kind == "text/html":
        page = seen.content.decode()
        if "default-src 'self'" not in response.get("Content-Security-Policy", ""):
            yield "has no script policy"
        if MARKUP in page or INLINE_SCRIPT.search(page):
            yield "has a user's markup, or an inline script"
        if response.streaming or (page and target.is_api and seen.status < 400):
            yield "serves data as HTML"
    elif seen.content and kind not in TYPES:
        yield f"is of the type {kind}"
    if PRIVATE.encode() in seen.content and who not in OWNER and not kind.startswith("image"):
        yield "names something private"
    if method in SAFE and [sql for sql in seen.writes if "django_session" not in sql]:
        yield f"changes something: {seen.writes[0]}"
    for event in seen.events:
        if event.kind == "other" or re.search(r"^Began a change|None|[{}]", event.text):
            yield f"is not put into words: {event}"
        if any(secret in event.text for secret in (PASSWORD, "A rater's own words")):
            yield f"leaves a secret in the trail: {event}"


def faults_of_access(seen, who, method, target):
    if not target.has_role(who):
        if seen.status not in (401, 403) or seen.writes:
            yield "is open to a role that may not use it"
    elif who not in target.readers:
        if seen.status not in (403, 404, 405) and method != "OPTIONS":
            yield "is open to somebody else"
    elif who in target.writers and seen.status in (401, 403, 404):
        yield "is closed to one who may use it"
    if who not in target.writers and seen.writes:
        yield f"is changed by somebody else: {seen.writes[0]}"


def requests_to(target):
    """Every role tries every method. A second of a role tries what is not theirs, and the lists."""
    for who in (None, *CAST):
        methods = (*SAFE, *UNSAFE)
        if who in ("teammate", "outsider") and not target.has_role(who):
            methods = ()
        elif who in ("teammate", "outsider") and who in target.writers:
            methods = () if re.search(r"/\d+/.", target.path) else ("GET",)
        for method in methods:
            yield who, method, False
            if who and target.is_api:
                yield who, method, True


def walk(ask, chosen):
    """The faults, the routes that did something for somebody, and those that left an event."""
    faults, answered, recorded = [], set(), set()
    for target in chosen:
        for who, method, token in requests_to(target):
            seen = ask(who, method, target, token=token)
            found = [*faults_of_any_response(seen, who, method, target)]
            found += faults_of_access(seen, who, method, target)
            if seen.status < 400 and method != "OPTIONS":
                answered.add(target.route)
            if seen.events:
                recorded.add(target.route)
            if method in UNSAFE and seen.status not in (401, 403, 404, 405) and not token:
                forged = ask(who, method, target, csrf=False)
                found += ["needs no CSRF token"] * (forged.status != 403 or bool(forged.writes))
            by = f"{who} by token" if token else who
            faults += [f"{method} {target.path} as {by} ({seen.status}) {fault}" for fault in found]
        if not target.is_api and RANKS[target.route]:
            by_token = ask("admin", "GET", target, token=True)
            faults += [f"{target.path} takes a token"] * (by_token.status != 401)
    return faults, answered, recorded


def test_every_route_by_every_method_as_everyone(filled, ask, caplog, monkeypatch, tmp_path):
    caplog.set_level("CRITICAL", "django")
    schema = SchemaGenerator().get_schema(public=True)  # It is slow, and the same for everyone.
    monkeypatch.setattr(SchemaGenerator, "get_schema", lambda *given, **options: schema)
    put_markup_in_every_name()
    scan = Scan(length_m=4, width_m=3, spacing_m=0.03, damage=False).write(tmp_path / "a.las")
    filled.scanned = import_files(Survey(title="Scanned", pixel_mm=20), [scan])
    run_inline(filled.scanned.jobs.get())
    faults, answered, recorded = walk(ask, targets(filled))
    assert not faults, "\n".join(faults[:60])
    assert set(RANKS) - answered <= NEEDS_MORE
    worded = {name for name in RANKS if WORDING.get(name)}
    assert worded - recorded == NEEDS_MORE


def test_the_walk_notices_a_missing_check(filled, ask, monkeypatch):
    monkeypatch.setattr("inference.library.models.CaseQuerySet.editable_by", lambda rows, _: rows)
    monkeypatch.setattr("inference.library.cases.views.edit.csrf_exempt", True, raising=False)
    monkeypatch.setattr("inference.library.cases.views.edit.roles", SIGNED_IN)
    faults = "\n".join(walk(ask, [t for t in targets(filled) if t.route == "edit-case"][:1])[0])
    for fault in ("open to somebody else", "changed by somebody else", "something private"):
        assert re.search(f"as teammate .*{fault}", faults)
    assert re.search("as rater .*open to a role", faults)
    assert "needs no CSRF token" in faults


def test_an_upload_is_never_served_as_html_or_as_it_came(filled, ask):
    script, owner = b"<html><script>alert(1)</script></html>", client_of(filled.owner)
    for row in (filled.tracing, filled.query, filled.case.close_ups.get()):
        row.file = storage.store("uploads", photo(3) + script, like="page.html")
        row.save()
    upload = SimpleUploadedFile("page.html", photo(3) + script, "text/html")
    assert owner.post(filled.case.get_absolute_url(), {"photos": upload}).status_code == 302
    shown = owner.get(f"/library/cases/close-ups/{CloseUp.objects.last().pk}/")
    assert (shown["Content-Type"], script in shown.getvalue()) == ("image/jpeg", False)
    found = {
        target.route: ask("owner", "GET", target)
        for target in targets(filled)
        if target.readers == OWNER
    }
    assert not [route for route, seen in found.items() if script in seen.content]
    assert found["query-upload"].response["Content-Type"] == "image/jpeg"
    filled.tracing.picture = ""  # As for a sketch, whose upload is encoded again.
    filled.tracing.save()
    shown = owner.get(reverse("query-upload", args=[filled.tracing.pk]))
    assert (shown["Content-Type"], script in shown.getvalue()) == ("image/png", False)


def test_media_tiles_and_exports_need_a_login(filled, ask):
    files = [t for t in targets(filled) if re.search(r"tile|picture|image|download", t.route)]
    for target in files:
        assert (ask(None, "GET", target).status, ask("outsider", "GET", target).status) in [
            (401, 403),
            (401, 404),
        ]
    assert {"survey-tile", "deck-tile", "api-image", "survey-download"} <= {t.route for t in files}
    for start in ("/", "/media/", "/files/", "/static/", "/static/../"):
        assert Client().get(start + filled.tracing.picture).status_code == 404


def test_patch_and_put_do_not_skip_the_object_check(filled):
    def send(who, method, address, **body):
        client = client_of(getattr(filled, who))
        return client.generic(method, address, json.dumps(body), "application/json").status_code

    tracing = {"revision": filled.tracing.revision, "tracing": filled.tracing.traced}
    for address, body, owner, other in [
        (f"/api/queries/{filled.tracing.pk}/tracing/", tracing, "owner", "teammate"),
        (
            f"/api/assignments/{filled.assignment.key}/rating/",
            {"answers": ANSWERS},
            "rater",
            "admin",
        ),
    ]:
        assert [send(other, method, address, **body) for method in ("PUT", "PATCH")] == [404, 405]
        assert send(owner, "PUT", address, **body) == 200
    assert send("rater", "PATCH", deck := f"/api/decks/{filled.deck.pk}/", title="Mine") == 403
    assert send("owner", "PATCH", f"/api/decks/{filled.survey.pk}/", title="No deck") == 404
    assert send("teammate", "PATCH", deck, owner=filled.teammate.pk, demo=True, files={}) == 200
    before = filled.deck.owner, filled.deck.demo, filled.deck.files
    filled.deck.refresh_from_db()
    assert (filled.deck.owner, filled.deck.demo, filled.deck.files) == before


def test_free_form_filters_and_orderings_leak_no_columns(filled, ask):
    columns = ["password", "owner__password", "user__password", "digest"]
    probes = [f"{column}{how}=a" for column in columns for how in ("", "__startswith")]
    probes += [
        f"{name}={c}" for name in ("o", "order", "ordering", "sort", "fields") for c in columns
    ]
    lists = [t for t in targets(filled) if re.search(r"s$|^(library|people|trail.*)$", t.route)]
    assert len(lists) > 20
    for target in lists:
        plain = ask("admin", "GET", target)
        start = QUERIES.get(target.route, "?")
        probed = ask("admin", "GET", target, query="&".join([start, *probes]))
        assert probed.statements == plain.statements, target.path


def test_a_model_file_runs_no_code(admin, work, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    for name in ("model.safetensors", "model.pt"):
        admin.post("/models/import/", {"file": SimpleUploadedFile(name, pickle.dumps(Touch()))})
        assert (job := work()).state == "failed"
        assert "not a segmentation model" in job.message
    assert not (tmp_path / "ran").exists()
    assert not ModelVersion.objects.exists()


def test_the_script_policy_is_strict_and_no_template_needs_more(client, db, settings):
    policy = client.get("/login/")["Content-Security-Policy"].split("; ")
    assert {"default-src 'self'", "object-src 'none'", "base-uri 'none'"} <= set(policy)
    assert not [rule for rule in policy if rule.startswith("script-src") or "eval" in rule]
    templates = list((settings.FRONTEND / "templates").rglob("*.html"))
    assert templates
    assert not [file.name for file in templates if INLINE_SCRIPT.search(file.read_text())]


urlpatterns = [
    path("forgotten-view/", lambda request: HttpResponse("secret")),
    *get_resolver().url_patterns,
]


def test_a_view_that_names_no_role_is_closed_to_all(admin, settings):
    settings.ROOT_URLCONF = type("Urls", (), {"urlpatterns": urlpatterns})
    assert admin.get("/forgotten-view/").status_code == 403


def test_the_schema_is_valid_and_describes_the_routes(fissura):
    schema = fissura("spectacular", "--validate", "--fail-on-warn")
    for route in ("/api/campaigns/{slug}/next/", "/api/assignments/{key}/rating/", "/api/queries/"):
        assert f"{route}:" in schema


def test_a_request_past_the_limit_is_refused_from_its_headers(admin):
    assert admin.post("/agreement/", CONTENT_LENGTH=str(2**30)).status_code == 413
