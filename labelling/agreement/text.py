"""A report for the terminal."""

from collections.abc import Iterator

from labelling.agreement.report import QuestionAgreement, Report


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
    yield ""


def _question(question: QuestionAgreement, standard: str | None) -> Iterator[str]:
    yield question.name
    yield from _table(
        [["Krippendorff's alpha", "Items", "Raters", "Nominal", "Ordinal", "Interval", ""]]
        + [
            [g.name, str(g.items), str(g.raters), *map(_figure, g.alpha.values()), g.verdict]
            for g in question.groups
        ]
    )
    if question.raters:
        yield from _table(
            [[f"Lin's CCC against {standard}", "Items", "CCC", "95 % from", "to", ""]]
            + [
                [r.rater, str(r.ccc.n), *map(_figure, (r.ccc.value, r.ccc.low, r.ccc.high)), r.verdict]
                for r in question.raters
            ]
        )
    if not question.ordered:
        yield "  These labels have no known order, so only nominal alpha applies.\n"
    if question.repeats:
        yield f"  Repeats left out, where a rater met an item again: {question.repeats}.\n"


def as_text(report: Report) -> str:
    lines = [*report.notes, ""]
    for question in report.questions:
        lines += _question(question, report.standard)
    if report.standard is None:
        lines.append(f"For Lin's CCC, name the standard rater, as in --standard {report.raters[0]}")
    return "\n".join(lines).strip()
