from tests.crowded import lengthen_lists, lengthen_parts, walk
from tests.platform.routes import targets


def test_no_page_asks_more_of_the_database_as_its_rows_grow(filled):
    def lengthen(count):
        lengthen_lists(filled, count)
        lengthen_parts(filled, count)

    lengthen(1)
    shown = ("text/html", "application/json", "text/csv", "application/pdf")
    before = [
        page for page in walk(filled, targets(filled)) if page.kind in shown and page.status == 200
    ]
    lengthen(2)
    after = [*walk(filled, [page.target for page in before])]
    assert len(after) == len(before) > 80
    grown = [
        (a.path, a.queries, b.queries)
        for a, b in zip(before, after, strict=True)
        if b.queries > a.queries
    ]
    assert not grown
