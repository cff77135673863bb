import pypdfium2
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inference.library import embedding, stock
from inference.library.models import Case, CloseUp, Query
from tests.inference.library.patterns import LEFT, SAGGING, ZIGZAG, crack, pattern_file
from tests.support import photo, stored_keys, zip_of

FACTS = {
    "title": "Mill <b>lane</b> & Łąka",
    "building": "Brick mill",
    "cause": "Wall tie corrosion",
    "cause_origin": "confirmed",
    "evidence": "Ties exposed by borescope.",
}
FILES = {
    "site/Front.JSON": pattern_file(ZIGZAG),
    "site/back.json": pattern_file(LEFT, 2),
    "fe.csv": "0,0,0,0,0\n0,0,3,0,0\n0,0,5,0,0\n0,0,9,0,0",
    "photos/tie.jpg": photo(0),
}
TABLE = """Survey of 2026;;;;;;;
Case;File;Cause;Confirmed;Evidence;Width (mm);Inside;Photos;Client
Mill;front.json;Wall tie corrosion;Yes;Borescope;7,5;;tie;Ann

mill;site\\back.json;;;;;yes;;Ann
Barn;fe.csv;settlement at the middle  (Sagging);no;;;;;Bob
"""


@pytest.fixture
def case(engineer, draw):
    """In the library."""
    query = draw(cracks=[crack(ZIGZAG, 18)])
    engineer.post(f"/queries/{query.pk}/case/", {"title": "Mill", "name": "Front"})
    url = Case.objects.get().get_absolute_url()
    assert engineer.post(f"{url}list/", {"elevations": query.pk}).status_code == 409
    assert "needs its evidence" in engineer.post(f"{url}edit/", FACTS | {"evidence": ""}).text
    engineer.post(f"{url}edit/", FACTS)
    engineer.post(url, {"photos": [SimpleUploadedFile("tie.jpg", photo(0))], "caption": "A tie"})
    engineer.post(f"{url}list/", {"elevations": query.pk})
    return Case.objects.get()


@pytest.fixture
def send(engineer, work):
    def send(table, files=FILES):
        content = zip_of(files | {"table.csv": table})
        engineer.post("/library/cases/import/", {"file": SimpleUploadedFile("a.zip", content)})
        work()
        return engineer.get("/jobs/").context["page"][0]

    return send


def test_a_case_answers_queries_until_it_is_retired(engineer, case, ask, monkeypatch):
    embedded, embed = [], embedding.embed_patterns
    monkeypatch.setattr(embedding, "embed_patterns", lambda n, p: embedded.extend(p) or embed(n, p))
    stock.restock()
    first = ask(pattern_file(ZIGZAG, 15))
    assert first["causes"][0].items() >= {"cause": FACTS["cause"], "origin": "confirmed"}.items()
    assert (first["matches"][0]["case"], "Brick mill" in first["buildings"]) == (case.pk, True)
    assert len(embedded) == 1
    engineer.post(f"{case.get_absolute_url()}edit/", FACTS | {"cause": "Sulfate attack"})
    assert ask(pattern_file(ZIGZAG, 15))["causes"][0]["cause"] == "Sulfate attack"
    assert engineer.post(f"/queries/{case.elevations.get().pk}/delete/").status_code == 409
    engineer.post(f"{case.get_absolute_url()}retire/")
    assert not ask(pattern_file(ZIGZAG, 15))["recognised"]
    engineer.post(f"{case.get_absolute_url()}delete/")
    assert (Case.objects.count(), CloseUp.objects.count()) == (0, 0)
    assert engineer.get(f"/library/{first['matches'][0]['id']}/").status_code == 200


def test_redrawing_reaches_the_library_only_when_asked(engineer, case, draw):
    listed = stock.entries().get(case=case)
    redrawn = draw(case.elevations.get(), cracks=[crack(ZIGZAG, 17)])
    assert stock.entries().get(case=case) == listed
    page = engineer.get(case.get_absolute_url()).text
    assert ("earlier drawing of Front" in page, "met itself" in page) == (True, True)
    engineer.post(f"{case.get_absolute_url()}list/", {"elevations": redrawn.pk})
    assert stock.entries().get(case=case).pattern.widest_mm == 17


def test_colleagues_read_a_listed_case_change_nothing_and_see_no_private_one(case, sign_in):
    colleague, url = sign_in("colleague", "engineer"), case.get_absolute_url()
    query, close_up = f"/queries/{case.elevations.get().pk}/", case.close_ups.get().pk
    shown = [url, f"{url}report/", query, f"{query}plate/", f"/library/cases/close-ups/{close_up}/"]
    assert {colleague.get(path).status_code for path in shown} == {200}
    changes = [url + verb for verb in ("edit/", "list/", "retire/", "delete/", "elevation/")]
    changes += [query + verb for verb in ("", "delete/", "case/", "correct/", "editor/")]
    changes.append(f"{shown[-1]}delete/")
    assert {colleague.post(path).status_code for path in changes} == {404}
    for words, found in [("borescope MILL", 1), ("borescope barn", 0)]:
        assert len(colleague.get("/library/", {"words": words}).context["page"]) == found
    assert not colleague.get("/library/", {"origin": "confirmed"}).context["kinds"]
    Case.objects.update(state="private")
    assert {colleague.get(path).status_code for path in shown} == {404}


def test_the_pdf_holds_every_elevation_and_the_warnings(engineer, case, work):
    sent = {"file": SimpleUploadedFile("Back.json", pattern_file(SAGGING))}
    engineer.post(f"{case.get_absolute_url()}elevation/", sent)
    pages = pypdfium2.PdfDocument(engineer.get(f"{case.get_absolute_url()}report/").getvalue())
    texts = [" ".join(page.get_textpage().get_text_range().split()) for page in pages]
    assert all("Not validated on real structures" in text for text in texts)
    for phrase in (FACTS["title"], FACTS["evidence"], "Front: BRE 251 category 4", "(sagging)"):
        assert phrase in texts[0]
    assert ("Severity: needs a width" in texts[2], "A tie" in texts[3]) == (True, True)


def test_a_zip_adds_its_cases_once(send):
    assert "new to it: Wall tie corrosion. If" in send(TABLE).message
    barn, mill = Case.objects.filter(state="listed")
    assert (barn.cause, barn.cause_origin) == ("Settlement at the middle (sagging)", "assumed")
    assert (mill.cause_origin, mill.close_ups.count()) == ("confirmed", 1)
    front, back = (entry.pattern for entry in stock.entries().filter(case=mill))
    assert (front.widest_mm, back.cracks[0].points_m[0]) == (7.5, (8.7, 3))
    assert "Line 3 names 'Mill', which is a case of yours already" in send(TABLE).message


def test_a_zip_says_which_way_is_up(send):
    table = "case,file,cause,up\nBarn,fe.csv,Heave,{}"
    assert "'north' under" in send(table.format("north")).message
    send(table.format("Bottom"))
    query = Query.objects.get()
    assert (query.up, query.answer["causes"][0]["cause"].endswith("(hogging)")) == ("bottom", True)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("fe.csv", "gone.csv", "Line 6 names 'gone.csv'"),
        ("fe.csv", "tie.jpg", "Line 6 names photos/tie.jpg"),
        ("Borescope", "", "Line 3 has a fault in its evidence"),
        ("back.json;", "back.json;Heave", "Line 5 gives its case another cause"),
        (";Cause;", ";Reason;", 'the columns "case", "file" and "cause"'),
    ],
)
def test_one_fault_in_a_zip_adds_nothing(
    send, django_capture_on_commit_callbacks, monkeypatch, right, wrong, message
):
    monkeypatch.setattr("fissura.celery.app.send_task", lambda *args, **options: None)
    with django_capture_on_commit_callbacks(execute=True):
        assert message in send(TABLE.replace(right, wrong)).message
    assert (Case.objects.count(), Query.objects.count()) == (0, 0)
    assert len(stored_keys("uploads") | stored_keys("pictures")) == 1
