"""A report for the terminal."""

from collections.abc import Iterator

from labelling.agreement.findings import QuestionAgreement, Report, judge_ccc


def _figures(*values: float | None) -> list[str]:
    return ["undefined" if value is None else f"{value:z.4f}" for value in values]


def _span(low: float | None = None, high: float | None = None) -> str:
    return "" if low is None else f"{low:z.4f} to {high:z.4f}"


def _table(heading: list[str], rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    for row in [heading, *rows]:
        yield "  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip()
    yield ""


def _question(question: QuestionAgreement, standard: str | None) -> Iterator[str]:
    everyone = question.groups[0]
    yield f"{question.name}\n  {everyone.verdict.word}. {everyone.verdict.reason}\n"
    yield from _table(
        [
            "Alpha",
            "Items",
            "Raters",
            "Nominal",
            "Ordinal",
            "Interval",
            f"95 % ({everyone.level})",
            "",
        ],
        [
            [
                g.name,
                str(g.items),
                str(g.raters),
                *_figures(*g.alpha.values()),
                _span(*g.interval or ()),
                g.verdict.word,
            ]
            for g in question.groups
        ],
    )
    if question.compared:
        yield from _table(
            [f"CCC against {standard}", "Items", "CCC", "95 %", ""],
            [
                [
                    rater.name,
                    str(ccc.n),
                    *_figures(ccc.value),
                    _span(ccc.low, ccc.high),
                    judge_ccc(ccc).word,
                ]
                for rater, ccc in question.compared
            ],
        )
    if not question.ordered:
        yield "  These labels have no known order, so only nominal alpha applies.\n"
    if question.repeats:
        yield f"  Repeats set apart, where a rater met an item again: {question.repeats}.\n"


def as_text(report: Report) -> str:
    lines = [*report.notes, ""]
    for question in report.questions:
        lines += _question(question, report.standard)
    if report.standard is None:
        lines.append(f"For Lin's CCC, name the standard rater, as in --standard {report.raters[0]}")
    return "\n".join(lines).strip()
