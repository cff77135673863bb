"""What lists of ratings and grids have in common: telling ratings from everything else."""

import pandas as pd

from labelling.agreement import headings
from labelling.agreement.cells import Sheet, key
from labelling.agreement.scales import numeric_share

NEVER_RATINGS = {
    *(*headings.RATER, *headings.ITEM, *headings.INDEX),
    *(*headings.QUESTION, *headings.GROUP, *headings.ASIDE),
}


def rating_columns(sheet: Sheet, taken: set[int | None]) -> tuple[list[int], list[str]]:
    """The columns that hold ratings, and a note on any that a reader might have expected."""
    shares = {
        column: share
        for column, name in enumerate(sheet.header)
        if column not in taken
        and key(name) not in NEVER_RATINGS
        and (share := numeric_share(sheet.cells[column])) is not None
    }
    derived = (*headings.SUMMARY, *headings.CIRCUMSTANCES)
    columns = [column for column in shares if key(sheet.header[column]) not in derived]
    columns = [column for column in columns if shares[column] > 0] or columns
    skipped = ", ".join(sheet.header[column] for column in shares if column not in columns)
    return columns, [f"Left out, because they hold no ratings: {skipped}."] if skipped else []


def is_summary(sheet: Sheet) -> pd.Series[bool]:
    """Totals and means stand among a table's last rows."""
    first = sheet.cells[0]
    return first.tail(5).map(key).isin(headings.SUMMARY).reindex(first.index, fill_value=False)


def image_names(sheet: Sheet, items: pd.Series[str]) -> dict[str, list[str]]:
    first, second = sheet.find(*headings.FIRST_IMAGE), sheet.find(*headings.SECOND_IMAGE)
    if first is None or second is None:
        return {}
    names = sheet.cells.loc[items.index, [first, second]].to_numpy().tolist()
    return dict(zip(items, names, strict=True))
