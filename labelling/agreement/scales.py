"""From the text of a cell to a number."""

import math
import re

import pandas as pd

from labelling.agreement.ratings import Question, TableError

SIMILARITY_SCALE = ("Very dissimilar", "Dissimilar", "Similar", "Very similar")
CANNOT_SAY = "I cannot say"

_LEVELS = {label.casefold(): level for level, label in enumerate(SIMILARITY_SCALE)}
_ABSTENTIONS = {"i cannot say", "cannot say", "i can not say", "i can't say", "can't say"}
_BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "--", ".", "?", "\u2013", "\u2014"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_NUMBERED_LABEL = re.compile(r"\d\s*[-:.)=]?\s+(?=\D)")


def _plain(text: str) -> str:
    text = text.replace("\u2212", "-").replace("\u2019", "'").replace("_", " ")
    return " ".join(text.strip("*' ").casefold().split())


def is_blank(text: str) -> bool:
    plain = _plain(text)
    return plain in _BLANKS or plain in _ABSTENTIONS


def number(text: str) -> float | None:
    """The value of a number, or of a label on the paper's scale; None for other text."""
    plain = _plain(text)
    if _NUMBER.fullmatch(plain):
        return float(plain.replace(",", "."))
    return _LEVELS.get(_NUMBERED_LABEL.sub("", plain, count=1))


def is_rating(text: str) -> bool:
    return number(text) is not None or is_blank(text)


def numeric_share(texts: "pd.Series[str]") -> float | None:
    """The share of the filled cells that hold numbers, or None if none is filled."""
    counts = {str(text): n for text, n in texts.value_counts().items() if not is_blank(str(text))}
    total = sum(counts.values())
    return sum(n for text, n in counts.items() if number(text) is not None) / total if total else None


def question_of(name: str, answers: pd.DataFrame, *, strict: bool = True) -> Question:
    """`answers` has `item`, `rater` and `text`, and is indexed by the line in the file.

    In a typed table, which is `strict`, some text among numbers is a slip and is refused. Other
    labels have no known order, which matters only where there are more than two.
    """
    texts = [text for text in answers["text"].unique() if not is_blank(text)]

    def refuse(text: str, problem: str) -> TableError:
        line = answers.index[answers["text"] == text].min()
        return TableError(f"Line {line} has the rating {text[:40]!r}, which {problem}.")

    ordered = True
    if (numeric_share(answers["text"]) or 0) >= (0.5 if strict else 1):
        values = {text: number(text) for text in texts}
        if strays := [text for text, value in values.items() if value is None]:
            raise refuse(strays[0], "is not a number or a label of the scale. Correct or clear it")
        with_commas = [text for text in texts if "," in text]
        if with_commas and all(_THOUSANDS.fullmatch(text) for text in with_commas):
            raise refuse(with_commas[0], "may have a decimal or a thousands comma. Write it without")
    else:
        labels = {label: code for code, label in enumerate(sorted({_plain(t) for t in texts}))}
        values = {text: labels[_plain(text)] for text in texts}
        ordered = len(labels) <= 2
    value = answers["text"].map(lambda text: values.get(text, math.nan)).astype(float)
    return Question(name, answers[["item", "rater"]].assign(value=value.to_numpy()), ordered)
