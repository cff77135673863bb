"""How a table's questions, raters and images correspond to a campaign's."""

import re
from pathlib import PurePosixPath

import pandas as pd
from django.utils.crypto import salted_hmac

from fissura.errors import Refused
from labelling.agreement.ratings import Question, Ratings
from labelling.archives import IMAGE_SUFFIXES, Archive
from labelling.models import Campaign, Rater
from labelling.questions import RESERVED_KEYS, CampaignQuestion, key_for

MOST_LEVELS = 1000
LONGEST_RANGE = 20
SIGHT = ["item", "rater", "sight"]
"""What tells ratings apart. A rater's first sight of an item is 0, and repeats count on from 1."""


def campaign_questions(ratings: Ratings) -> list[CampaignQuestion]:
    """A question takes one of the paper's three keys if it alone is worded with that."""
    guesses = [
        next((key for key in ("overall", "severity", "pattern") if key in q.name.lower()), "")
        for q in ratings.questions
    ]
    questions: list[CampaignQuestion] = []
    for number, (question, guess) in enumerate(zip(ratings.questions, guesses, strict=True), 1):
        taken = {"", *RESERVED_KEYS, *(earlier.key for earlier in questions)}
        keys = [guess * (guesses.count(guess) == 1), key_for(question.name), f"question_{number}"]
        labels = _scale(question)
        questions.append(
            CampaignQuestion(
                key=next(key for key in keys if key not in taken),
                text=question.name,
                labels=tuple(labels.values()),
                numbers=None if list(labels) == list(range(len(labels))) else tuple(labels),
                ordered=question.ordered,
            )
        )
    return questions


def _scale(question: Question) -> dict[float, str]:
    """Whole numbers that nobody happened to give are on the scale too."""
    values = {*question.answers["value"].dropna(), *question.labels}
    if not question.labels and values <= {0, 1, 2, 3}:
        values = {0, 3}
    if all(value % 1 == 0 for value in values) and max(values) - min(values) <= LONGEST_RANGE:
        values = set(range(int(min(values)), int(max(values)) + 1))
    values |= set(question.answers["value"].dropna())
    if len(values) > MOST_LEVELS:
        raise Refused(
            f"{question.name} has over {MOST_LEVELS:,} different answers: it is no scale."
        )
    return {float(value): question.labels.get(value, f"{value:g}") for value in sorted(values)}


def rater_keys(ratings: Ratings, campaign: Campaign) -> dict[str, str]:
    """For each name, a key that finds the rater again, in any letter case and once anonymised."""
    stored = {r.name: r.source_key for r in Rater.objects.filter(campaign=campaign.pk or 0)}
    return {
        name: stored.get(name)
        or salted_hmac(
            "rater", ratings.identities.get(name, name).casefold(), algorithm="sha1"
        ).hexdigest()
        for question in ratings.questions
        for name in question.answers["rater"].unique()
    }


def levels_of(
    ratings: Ratings, questions: list[CampaignQuestion], keys: dict[str, str]
) -> pd.DataFrame:
    """A row for each rating and a column for each question, on the scales of `questions`."""
    by_name = {q.key: q for q in questions} | {q.text.casefold(): q for q in questions}
    columns = {}
    for given in ratings.questions:
        if (target := by_name.get(given.name.casefold())) is None or target.key in columns:
            raise Refused(f'The campaign does not ask "{given.name}". Import into a new campaign.')
        answers = given.answers.assign(rater=given.answers["rater"].map(keys))
        levels = {v: _level_of(v, given, target) for v in answers["value"].dropna().unique()}
        sight = answers.groupby(["item", "rater"]).cumcount()
        index = pd.MultiIndex.from_arrays([answers["item"], answers["rater"], sight], names=SIGHT)
        columns[target.key] = pd.Series(answers["value"].map(levels).to_numpy(float), index)
    table = pd.DataFrame(columns).reindex(columns=[question.key for question in questions])
    return table.sort_index(level="sight", sort_remaining=True)


def _level_of(value: float, given: Question, target: CampaignQuestion) -> int:
    """Words are matched by their spelling, and numbers by their value."""
    label, labels = given.labels.get(value, ""), [text.casefold() for text in target.labels]
    if label.casefold() in labels:
        return labels.index(label.casefold())
    if value in target.values and (not label or all(map(str.isdecimal, labels))):
        return target.values.index(value)
    raise Refused(
        f'"{label or value}" is not on the scale of {target.key}. Import into a new campaign.'
    )


def image_pairs(ratings: Ratings, items: list[str], archive: Archive) -> dict[str, list[str]]:
    """Images are named in an item's metadata, or after the item, as 17_a.png and 17_b.png are."""
    named_after: dict[str, list[str]] = {}
    for name in archive.images:
        if match := re.fullmatch(r"(.+)[-_ .]\w{1,6}", PurePosixPath(name).stem):
            named_after.setdefault(match[1], []).append(name)
    pairs = {}
    for item in items:
        texts = ratings.metadata.get(item, [])
        texts = [text for text in texts if text.lower().endswith(IMAGE_SUFFIXES)] or texts
        found = list(filter(None, map(archive.find, texts)))
        pairs[item] = found if len(found) == 2 else named_after.get(item, [])
    if lacking := [item for item, names in pairs.items() if len(names) != 2]:
        raise Refused(
            f"The zip does not hold exactly two images for {len(lacking):,} of the "
            f"{len(items):,} items, such as {lacking[0]}. Use the file names that the table gives, "
            f"or {lacking[0]}_a.png and {lacking[0]}_b.png."
        )
    return pairs
