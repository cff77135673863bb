"""Tables with a row for each rating."""

import pandas as pd

from labelling.agreement import headings
from labelling.agreement.cells import Sheet
from labelling.agreement.columns import image_names, is_summary, rating_columns
from labelling.agreement.ratings import CHOSEN, Ratings, TableError
from labelling.agreement.scales import question_of


def rater_column(sheet: Sheet) -> int | None:
    """The column that names the raters, if this is a list of ratings."""
    rater, item = sheet.find(*headings.RATER), sheet.find(*headings.ITEM)
    if rater is not None:
        return rater if item is not None or sheet.cells[rater].duplicated().any() else None
    value = sheet.find(*headings.VALUE)
    others = [
        column for column, name in enumerate(sheet.header) if name and column not in (item, value)
    ]
    # pandas' melt and tidyr's pivot_longer leave the item, the value, and one column more.
    is_melted = item is not None and value is not None and len(others) == 1
    return others[0] if is_melted and sheet.cells[item].duplicated().any() else None


def read_list(sheet: Sheet, rater: int) -> Ratings:
    question, group = sheet.find(*headings.QUESTION), sheet.find(*headings.GROUP)
    question = None if question == rater else question
    item = _item_columns(sheet, rater)
    columns, notes = rating_columns(sheet, {rater, *item})
    cells = sheet.cells[~is_summary(sheet)]
    if (kind := sheet.find("kind")) is not None and (cells[kind] == "gold").any():
        cells = cells[cells[kind] != "gold"]
        notes.append("Gold pairs are left out.")
    cells = cells[(cells[columns] != "").any(axis=1) | (cells[rater] != "")]
    for column in [rater, *item] if question is None else [rater, *item, question]:
        if len(blank := cells.index[cells[column] == ""]):
            fault = f'has nothing under "{sheet.header[column]}"'
            remedy = "Fill it in. If cells are merged, unmerge them and fill down."
            raise TableError.on_lines([(line, fault) for line in blank], remedy)
    items = _names(cells[item[0]] if len(item) == 1 else cells[item[0]] + " | " + cells[item[1]])
    who = pd.DataFrame({"item": items, "rater": _same_spelling(cells[rater])})
    if question is None:
        questions = [question_of(sheet.header[c], who.assign(text=cells[c])) for c in columns]
    else:
        value = sheet.find(*headings.VALUE)
        if value is None and len(columns) != 1:
            raise TableError('It is not clear which column holds the answers. Name it "rating".')
        answers = who.assign(text=cells[columns[0] if value is None else value])
        parts = answers.groupby(_same_spelling(cells[question]), sort=False)
        questions = [question_of(str(name), rows) for name, rows in parts]
    groups = {}
    if group is not None:
        named = cells[group] != ""
        groups = dict(zip(who["rater"][named], _same_spelling(cells[group])[named], strict=True))
    flag = sheet.find("simulated")
    if simulated := flag is not None and bool((cells[flag] == "1").any()):
        notes.append("These ratings are simulated.")
    notes.insert(
        0, f'Read with one row for each rating, by the rater under "{sheet.header[rater]}".'
    )
    stratum = sheet.find("stratum")
    chosen = frozenset(() if stratum is None else items[cells[stratum].str.casefold() == CHOSEN])
    return Ratings(questions, groups, notes, image_names(sheet, items), simulated, chosen=chosen)


def _item_columns(sheet: Sheet, rater: int) -> list[int]:
    """One column that names the items, or the two that name each pair's images."""
    first, second = sheet.find(*headings.FIRST_IMAGE), sheet.find(*headings.SECOND_IMAGE)
    # Fissura's export of an imported campaign has the items' own names beside its numbers.
    if (own := sheet.find("pairname")) is not None and (sheet.cells[own] != "").all():
        return [own]
    if (item := sheet.find(*headings.ITEM)) is not None:
        return [item]
    if first is not None and second is not None:
        return [first, second]
    for column in map(sheet.find, headings.INDEX):
        if column is not None and column != rater and sheet.cells[column].duplicated().any():
            return [column]
    raise TableError(
        f'Raters recur in column "{sheet.header[rater]}", but no column says what they rated. '
        'Name that column "item".'
    )


def _names(texts: pd.Series[str]) -> pd.Series[str]:
    """Without the apostrophe that keeps a spreadsheet from running a name as a formula."""
    return texts.str.removeprefix("'")


def _same_spelling(texts: pd.Series[str]) -> pd.Series[str]:
    """Names that differ only in letter case are one name, spelt as it first appears."""
    spelt = pd.Series(texts.unique(), dtype=texts.dtype)
    names = _names(spelt)
    first = names.groupby(names.str.casefold()).transform("first")
    return texts.map(first.set_axis(pd.Index(spelt))).astype(first.dtype)
