"""Tables with items down and raters across, or the other way round."""

from dataclasses import replace

import numpy as np
import pandas as pd

from labelling.agreement import headings
from labelling.agreement.cells import Sheet, key
from labelling.agreement.columns import image_names, is_summary, rating_columns
from labelling.agreement.ratings import Ratings, TableError
from labelling.agreement.scales import is_rating, number, question_of

AS_A_LIST = 'If each row is one rating, name the columns "item", "rater" and "rating".'
RECURRING = 0.4


def read_grid(sheet: Sheet, *, raters_in_rows: bool) -> Ratings:
    _require_header(sheet)
    top = sheet.cells.iloc[0]
    if key(top[0]) in headings.ITEM and (top[1:] == "").all():
        # pandas writes a pivot's two axis names in the first column, one above the other.
        sheet = replace(sheet, header=[top[0], *sheet.header[1:]], cells=sheet.cells[1:])
    raters_in_rows = raters_in_rows or sheet.find(*headings.RATER) is not None
    summaries = sheet.cells.index[is_summary(sheet)]
    sheet = replace(sheet, cells=sheet.cells.drop(summaries))
    cells, question = sheet.cells, sheet.find(*headings.QUESTION)
    labels = _label_columns(sheet)
    columns, notes = rating_columns(sheet, {*labels})
    notes += [f"Left out line {line}, which sums up the others." for line in summaries]
    names = pd.Index([sheet.header[column] for column in columns])
    rows = pd.Series(range(1, len(cells) + 1), cells.index).astype(str)
    if labels:
        rows = cells[labels[0]].where(cells[labels[0]] != "", "line " + cells.index.astype(str))
    if len(names) < 2:
        raise TableError(f"It has fewer than two columns of ratings. {AS_A_LIST}")
    if names.has_duplicates:
        raise TableError(
            f'Two columns are both named "{names[names.duplicated()][0]}". Rename one.'
        )
    is_list = sheet.find(*headings.ITEM) is None and _is_keyed(cells[columns[:2]])
    if question is None and (rows.duplicated().mean() > RECURRING or is_list):
        raise TableError(f"Its items recur, but no column says who rated. {AS_A_LIST}")
    down, across = ("rater", "item") if raters_in_rows else ("item", "rater")
    grid = cells[columns].set_axis(names, axis=1)
    answers = grid.melt(var_name=across, value_name="text", ignore_index=False)
    answers = answers[answers["text"] != ""]
    answers[down] = rows[answers.index].to_numpy()
    listed = ", ".join(names[:12]) + ", ..." * (len(names) > 12)
    notes.insert(
        0, f"Read with one row for each {down}, and one column for each {across}: {listed}."
    )
    if not raters_in_rows and len(columns) > len(cells):
        notes.append("There are more raters than items. If each row is a rater, say so.")
    asked = ["rating"] * len(answers) if question is None else cells[question][answers.index]
    parts = answers.groupby(np.array(asked), sort=False)
    questions = [question_of(str(name), part) for name, part in parts]
    return Ratings(questions, notes=notes, metadata=image_names(sheet, rows))


def _require_header(sheet: Sheet) -> None:
    """Refuse a first row of ratings. Columns that are numbered in rising order are a header."""
    names = [name for name in sheet.header[1:] if name]
    names = sheet.header[:1] * (sheet.header[0] != "" and is_rating(sheet.header[0])) + names
    numbered = all(map(str.isdecimal, names)) and names == sorted(set(names), key=int)
    if all(map(is_rating, names)) and not numbered:
        raise TableError(
            "Its first row holds ratings, not names. Add a row that names the columns."
        )


def _label_columns(sheet: Sheet) -> list[int]:
    """The columns that tell the rows apart rather than rate them, the most telling first."""
    named = sheet.find(*headings.RATER, *headings.ITEM, *headings.INDEX)
    leading = range(min(3, len(sheet.header) - 2))
    unnamed = [column for column in leading if _is_identifier(sheet.cells, column)]
    return unnamed if named is None else [named, *unnamed]


def _is_identifier(cells: pd.DataFrame, column: int) -> bool:
    texts = cells[column]
    if texts.duplicated().any():
        return False
    others, values = set(cells.iloc[:, column + 1 :].to_numpy().ravel()), [*map(number, texts)]
    if None in values:
        return others.isdisjoint(texts) and not any(map(is_rating, texts))
    counts_up = len(values) > 4 and values in ([*range(len(values))], [*range(1, len(values) + 1)])
    return (counts_up and not others.issuperset(texts)) or len(values) > 2 * len(others)


def _is_keyed(first_two: pd.DataFrame) -> bool:
    """Whether values recur in each column but never together, as items and raters do in a list."""
    recur = all(first_two[column].duplicated().mean() > RECURRING for column in first_two)
    return len(first_two) >= 12 and recur and not first_two.duplicated().any()
