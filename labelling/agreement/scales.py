"""From the text of a cell to a number."""

import re
import unicodedata
from typing import Any

import pandas as pd

from crackgen.raters import SIMILARITY_SCALE
from labelling.agreement.ratings import Question, TableError

_LEVELS = {label.casefold(): level for level, label in enumerate(SIMILARITY_SCALE)}
_ABSTENTIONS = {"i cannot say", "cannot say", "i can not say", "i can't say", "can't say"}
_BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "--", ".", "?", "\u2013", "\u2014"}
_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_NUMBERED_LABEL = re.compile(r"(\d{1,2}) ?[-\u2013:.)=(] ?([^\W\d].*?)\)?")
_TYPOGRAPHY = str.maketrans("\u2212\u2019_", "-' ")
SHORT_SCALE = 15


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return " ".join(text.strip("*' ").casefold().split())


def is_blank(text: str) -> bool:
    plain = _plain(text)
    numbered = _NUMBERED_LABEL.fullmatch(plain)
    return plain in _BLANKS or (numbered[2] if numbered else plain) in _ABSTENTIONS


def number(text: str) -> float | None:
    """The value of a number, of a label of the paper's, or of one such as "2 - Fair"; else None."""
    plain = _plain(text)
    if _NUMBER.fullmatch(plain):
        return float(plain.replace(",", "."))
    if numbered := _NUMBERED_LABEL.fullmatch(plain):
        return None if is_blank(text) else float(numbered[1])
    return _LEVELS.get(plain)


def is_rating(text: str) -> bool:
    return number(text) is not None or is_blank(text)


def numeric_share(texts: pd.Series[str]) -> float | None:
    """The share of the filled cells that hold numbers, or None if none is filled."""
    counts = {str(text): n for text, n in texts.value_counts().items() if not is_blank(str(text))}
    total = sum(counts.values())
    return (
        sum(n for text, n in counts.items() if number(text) is not None) / total if total else None
    )


def _off_scale(values: pd.Series[float]) -> set[float]:
    """On a short scale, the few values that lie far from it: slips, totals and codes such as 99."""
    low, high = values.quantile([0.15, 0.85], interpolation="nearest")
    reach = max(2 * (high - low), 6)
    near = values[values.between(low - reach, high + reach)]
    if len(values) < 20 or near.nunique() > SHORT_SCALE or high - low > 10:
        return set()
    negative = set(near[near < 0])
    is_code = len(negative) == 1 and near.max() > -near.min() and near.min() % 1 == 0
    return (set(values) - set(near)) | (negative if is_code else set())


def question_of(name: str, answers: pd.DataFrame, *, strict: bool = True) -> Question:
    """`answers` has `item`, `rater` and `text`, and is indexed by the line in the file.

    In a typed table, which is `strict`, some text among numbers is a slip and is refused. Other
    labels have no known order, which matters only where there are more than two.
    """
    texts = [text for text in answers["text"].unique() if not is_blank(text)]

    def refuse(wrong: list[str], remedy: str) -> TableError:
        found = answers["text"][answers["text"].isin(wrong)]
        faults = [
            (line, f"has the rating {text[:40]!r}")
            for line, text in zip(found.index, found, strict=True)
        ]
        return TableError.on_lines(faults, remedy)

    values: dict[str, Any]
    labels: dict[Any, str]
    if (numeric_share(answers["text"]) or 0) >= (0.5 if strict else 1):
        values, ordered = {text: number(text) for text in texts}, True
        if strays := [text for text, value in values.items() if value is None]:
            raise refuse(
                strays, "A rating is a number, or a label of the scale. Correct or clear it."
            )
        with_commas = [text for text in texts if "," in text]
        if with_commas and all(_THOUSANDS.fullmatch(text) for text in with_commas):
            raise refuse(with_commas, "The comma may mark decimals or thousands. Write it without.")
        if strict and (odd := _off_scale(answers["text"].map(values).dropna())):
            remedy = (
                "That is off the scale of the others. Correct it, or clear it if it is no rating."
            )
            raise refuse([text for text in texts if values[text] in odd], remedy)
        labels = {
            value: text for text, value in values.items() if not _NUMBER.fullmatch(_plain(text))
        }
        if any(_plain(text) in _LEVELS for text in texts):
            labels = dict(enumerate(SIMILARITY_SCALE))
    else:
        spellings = {_plain(text): text for text in reversed(texts)}
        codes = {plain: code for code, plain in enumerate(sorted(spellings))}
        values, ordered = {text: codes[_plain(text)] for text in texts}, len(codes) <= 2
        labels = {code: spellings[plain] for plain, code in codes.items()}
    value = answers["text"].map(values).to_numpy(float)
    words = {float(code): label for code, label in labels.items()}
    return Question(name, answers[["item", "rater"]].assign(value=value), ordered, words)
