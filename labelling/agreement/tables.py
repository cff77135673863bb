"""Telling a table's layout, and reading the ratings out of it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from labelling.agreement import zooniverse
from labelling.agreement.cells import Sheet, key, read_sheet
from labelling.agreement.ratings import Question, Ratings, TableError
from labelling.agreement.scales import is_rating, number, numeric_share, question_of


def _names(*stems: str) -> tuple[str, ...]:
    return tuple(
        stem + ending for stem in stems for ending in ("", "s", "id", "name", "no", "number")
    )


RATER = _names(
    "rater",
    "annotator",
    "coder",
    "observer",
    "judge",
    "assessor",
    "reviewer",
    "user",
    "expert",
    "participant",
    "labeller",
    "labeler",
    "volunteer",
    "worker",
)
ITEM = _names("pair", "item", "subject", "unit", "case", "image", "sample", "stimulus", "task")
INDEX = ("id", "", "index", "unnamed0", "no", "nr", "row", "name")
QUESTION = _names("question", "criterion", "variable")
VALUE = _names("rating", "score", "value", "answer", "label", "response")
FIRST_IMAGE = ("firstimage", "image1", "imagea", "leftimage", "left")
SECOND_IMAGE = ("secondimage", "image2", "imageb", "rightimage", "right")
GROUP = ("group", "ratergroup", "expertise")
SUMMARY = _names("total", "sum", "mean", "average", "avg", "median", "sd", "std", "count")
ASIDE = (
    *_names("assignment", "comment", "note", "remark", "revision", "second", "date", "time"),
    *("kind", "surplus", "swapped", "simulated", "stratum", "ratedat", "createdat", "timestamp"),
    *("firstarchetype", "secondarchetype", *FIRST_IMAGE, *SECOND_IMAGE),
)


def read_ratings(path: Path, *, raters_in_rows: bool = False) -> Ratings:
    """Read a Zooniverse export, a list of single ratings, or a grid of raters and items."""
    sheet = read_sheet(path)
    rater, item = sheet.find(*RATER), sheet.find(*ITEM)
    if zooniverse.is_export(sheet):
        ratings = zooniverse.read_export(sheet)
    elif rater is not None and item is not None:
        ratings = _read_long(sheet, rater, item)
    elif rater is not None and sheet.cells[rater].duplicated().any():
        ratings = _read_long(sheet, rater, _unnamed_item(sheet, rater))
    else:
        ratings = _read_grid(sheet, raters_in_rows=raters_in_rows or rater is not None)
    questions = [question for question in ratings.questions if question.answers["value"].count()]
    if not questions:
        raise TableError("It holds no ratings. Give each rater a column, and each item a row.")
    return replace(ratings, questions=questions, notes=sheet.notes + ratings.notes)


def _unnamed_item(sheet: Sheet, rater: int) -> int:
    for name in INDEX:
        column = sheet.find(name)
        if column is not None and sheet.cells[column].duplicated().any():
            return column
    raise TableError(
        f'Raters recur in column "{sheet.header[rater]}", but no column says what they rated. '
        'Name that column "item".'
    )


def _rating_columns(sheet: Sheet, taken: set[int | None]) -> tuple[list[int], list[str]]:
    """The columns that hold ratings, and a note on any that were passed over for holding text."""
    known = {*RATER, *ITEM, *INDEX, *QUESTION, *GROUP, *ASIDE}
    shares = {
        column: share
        for column, name in enumerate(sheet.header)
        if column not in taken
        and key(name) not in known
        and (share := numeric_share(sheet.cells[column])) is not None
    }
    columns = [column for column in shares if key(sheet.header[column]) not in SUMMARY]
    columns = [column for column in columns if shares[column] > 0] or columns
    skipped = ", ".join(sheet.header[column] for column in shares if column not in columns)
    return columns, [f"Left out, because they hold no ratings: {skipped}."] if skipped else []


def _is_summary(sheet: Sheet) -> "pd.Series[bool]":
    """Totals and means stand among a table's last rows."""
    first = sheet.cells[0]
    return first.tail(5).map(key).isin(SUMMARY).reindex(first.index, fill_value=False)


def _same_spelling(names: "pd.Series[str]") -> "pd.Series[str]":
    """Names that differ only in letter case are one name, spelt as it first appears."""
    return names.groupby(names.str.casefold()).transform("first")


def _read_long(sheet: Sheet, rater: int, item: int) -> Ratings:
    question, group = sheet.find(*QUESTION), sheet.find(*GROUP)
    columns, notes = _rating_columns(sheet, {rater, item})
    cells = sheet.cells[~_is_summary(sheet)]
    if (kind := sheet.find("kind")) is not None and (cells[kind] == "gold").any():
        cells = cells[cells[kind] != "gold"]
        notes.append("Gold pairs are left out.")
    cells = cells[(cells[columns] != "").any(axis=1) | (cells[rater] != "")]
    for column in (rater, item) if question is None else (rater, item, question):
        if len(blank := cells.index[cells[column] == ""]):
            fault = f'has nothing under "{sheet.header[column]}"'
            raise TableError.on_lines([(line, fault) for line in blank], "Fill it in.")
    who = pd.DataFrame({"item": cells[item], "rater": _same_spelling(cells[rater])})
    questions: list[Question] = []
    if question is None:
        questions += [question_of(sheet.header[c], who.assign(text=cells[c])) for c in columns]
    else:
        value = sheet.find(*VALUE)
        if value is None and len(columns) != 1:
            raise TableError('It is not clear which column holds the answers. Name it "rating".')
        answers = who.assign(text=cells[columns[0] if value is None else value])
        for name, rows in answers.groupby(_same_spelling(cells[question]), sort=False):
            questions.append(question_of(str(name), rows))
    groups = {}
    if group is not None:
        named = cells[group] != ""
        groups = dict(zip(who["rater"][named], _same_spelling(cells[group])[named], strict=True))
    notes = ["Read with one row for each rating.", *notes]
    flag = sheet.find("simulated")
    if simulated := flag is not None and bool((cells[flag] == "1").any()):
        notes.append("These ratings are simulated.")
    return Ratings(questions, groups, notes, _image_names(sheet, cells[item]), simulated)


def _image_names(sheet: Sheet, items: "pd.Series[str]") -> dict[str, list[str]]:
    first, second = sheet.find(*FIRST_IMAGE), sheet.find(*SECOND_IMAGE)
    if first is None or second is None:
        return {}
    return dict(
        zip(items, sheet.cells.loc[items.index, [first, second]].to_numpy().tolist(), strict=True)
    )


def _read_grid(sheet: Sheet, *, raters_in_rows: bool) -> Ratings:
    _require_header(sheet)
    is_summary = _is_summary(sheet)
    cells = sheet.cells[~is_summary]
    label = sheet.find(*RATER, *ITEM, *INDEX)
    if label is None and _is_identifier(cells):
        label = 0
    columns, notes = _rating_columns(replace(sheet, cells=cells), {label})
    if is_summary.any():
        notes.append(f"Left out line {sheet.cells.index[is_summary][0]}, which sums up the others.")
    names = [sheet.header[column] for column in columns]
    if len(names) < 2:
        raise TableError(
            "It has fewer than two columns of ratings. Give each rater a column, or list the "
            'ratings one a row with columns "item", "rater" and "rating".'
        )
    if repeated := [
        name for name, again in zip(names, pd.Index(names).duplicated(), strict=True) if again
    ]:
        raise TableError(f'Two columns are both named "{repeated[0]}". Rename or remove one.')
    rows = pd.Series(range(1, len(cells) + 1), cells.index).astype(str)
    if label is not None:
        rows = cells[label].where(cells[label] != "", "line " + cells.index.astype(str))
    question = sheet.find(*QUESTION)
    if question is None and rows.duplicated().mean() > 0.4:
        raise TableError(
            f'The values under "{sheet.header[label or 0]}" recur, but no column says who rated. '
            'Name that column "rater".'
        )
    grid = cells[columns].set_axis([sheet.header[column] for column in columns], axis=1)
    down, across = ("rater", "item") if raters_in_rows else ("item", "rater")
    answers = grid.melt(var_name=across, value_name="text", ignore_index=False)
    answers = answers[answers["text"] != ""]
    answers[down] = rows[answers.index].to_numpy()
    notes.insert(0, f"Read with one row for each {down} and one column for each {across}.")
    if not raters_in_rows and len(columns) > len(cells):
        notes.append(
            "There are more raters than items. If each row is a rater, say so and try again."
        )
    asked = ["rating"] * len(answers) if question is None else cells[question][answers.index]
    parts = answers.groupby(np.array(asked), sort=False)
    questions = [question_of(str(name), part) for name, part in parts]
    return Ratings(questions, notes=notes, metadata=_image_names(sheet, rows))


def _require_header(sheet: Sheet) -> None:
    """Refuse a first row of ratings. Columns numbered 1, 2, 3 are a header, though."""
    names = [name for name in sheet.header if name]
    numbered = all(re.fullmatch(r"\d+", name) for name in names) and names == sorted(
        set(names), key=int
    )
    if all(map(is_rating, names)) and not numbered:
        raise TableError(
            "Its first row holds ratings, not names. Add a row that names the columns."
        )


def _is_identifier(cells: pd.DataFrame) -> bool:
    """Whether the first column, whatever its name, tells the rows apart rather than rates them."""
    first, others = cells[0], set(cells.iloc[:, 1:].to_numpy().ravel())
    if first.duplicated().any() or cells.shape[1] < 3:
        return False
    values = [number(text) for text in first]
    if None in values:
        return others.isdisjoint(first) and not any(map(is_rating, first))
    counts_up = len(values) > 4 and values in ([*range(len(values))], [*range(1, len(values) + 1)])
    return not others.issuperset(first) and (counts_up or len(values) > 2 * len(others))
