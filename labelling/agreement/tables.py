"""Reading ratings from a file, whatever its layout."""

from dataclasses import replace
from pathlib import Path

from labelling.agreement import zooniverse
from labelling.agreement.cells import read_sheet
from labelling.agreement.grids import read_grid
from labelling.agreement.lists import rater_column, read_list
from labelling.agreement.ratings import Ratings, TableError


def read_ratings(path: Path, *, raters_in_rows: bool = False) -> Ratings:
    """Read a Zooniverse export, a list of single ratings, or a grid of raters and items."""
    sheet = read_sheet(path)
    if zooniverse.is_export(sheet):
        ratings = zooniverse.read_export(sheet)
    elif (rater := rater_column(sheet)) is not None:
        ratings = read_list(sheet, rater)
    else:
        ratings = read_grid(sheet, raters_in_rows=raters_in_rows)
    questions = [question for question in ratings.questions if question.answers["value"].count()]
    if not questions:
        raise TableError("It holds no ratings. Give each rater a column, and each item a row.")
    return replace(ratings, questions=questions, notes=sheet.notes + ratings.notes)
