"""Turning an uploaded table into a campaign's ratings. All of it is stored, or none."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import PurePosixPath

import pandas as pd
from django.utils.text import slugify

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from labelling.agreement.ratings import Question, Ratings, TableError
from labelling.agreement.tables import read_ratings
from labelling.archives import Archive
from labelling.campaigns import free_slug
from labelling.frames import live_frame
from labelling.images import store_images
from labelling.models import Assignment, Campaign, Item, Pair, Rater, Rating, Table
from labelling.questions import EXPORT_COLUMNS, CampaignQuestion
from labelling.raters import group_named

MOST_LEVELS = 1000
SIGHT = ["item", "rater", "sight"]
"""What tells ratings apart. A rater's first sight of an item is 0, and repeats count on from 1."""


def read_table(table: Table, *, raters_in_rows: bool) -> Ratings:
    try:
        return read_ratings(storage.local_path(table.file), raters_in_rows=raters_in_rows)
    except TableError as error:
        raise Refused(f"{table.name}: {error}") from error


def campaign_questions(ratings: Ratings) -> list[CampaignQuestion]:
    """A question whose wording names one of the paper's three takes that key."""
    questions: list[CampaignQuestion] = []
    for number, question in enumerate(ratings.questions, 1):
        taken = {*EXPORT_COLUMNS, *(earlier.key for earlier in questions)}
        keys = [key for key in ("overall", "severity", "pattern") if key in question.name.lower()][
            :1
        ]
        keys += [slugify(question.name)[:40].strip("-_").replace("-", "_"), f"question_{number}"]
        key = next(key for key in keys if key and key not in taken)
        labels = _scale(question)
        questions.append(
            CampaignQuestion(
                key=key,
                text=question.name,
                labels=tuple(labels.values()),
                numbers=None if list(labels) == list(range(len(labels))) else tuple(labels),
                ordered=question.ordered,
            )
        )
    return questions


def _scale(question: Question) -> dict[float, str]:
    seen = set(question.answers["value"].dropna())
    if not question.labels and seen <= {0, 1, 2, 3}:
        seen = {0, 1, 2, 3}
    values = sorted(seen | set(question.labels))
    if len(values) > MOST_LEVELS:
        raise Refused(
            f"{question.name} has over {MOST_LEVELS:,} different answers: it is no scale."
        )
    return {float(value): question.labels.get(value, f"{value:g}") for value in values}


def _levels(ratings: Ratings, questions: list[CampaignQuestion]) -> pd.DataFrame:
    """A row for each rating and a column for each question, on the scales of `questions`."""
    by_key = {question.key: question for question in questions}
    columns = {}
    for given, own in zip(ratings.questions, campaign_questions(ratings), strict=True):
        if own.key not in by_key:
            raise Refused(f'The campaign does not ask "{given.name}". Import into a new campaign.')
        target, answers = by_key[own.key], given.answers
        # Numbers are matched by value. Words without an order are matched by their spelling.
        levels = {
            value: _level_of(value, label, target, in_words=bool(given.labels))
            for value, label in _scale(given).items()
            if (answers["value"] == value).any()
        }
        sight = answers.groupby(["item", "rater"]).cumcount()
        index = pd.MultiIndex.from_arrays([answers["item"], answers["rater"], sight], names=SIGHT)
        columns[own.key] = pd.Series(answers["value"].map(levels).to_numpy(float), index)
    table = pd.DataFrame(columns).reindex(columns=list(by_key))
    return table.sort_index(level="sight", sort_remaining=True)


def _level_of(value: float, label: str, question: CampaignQuestion, *, in_words: bool) -> int:
    labels = [text.casefold() for text in question.labels]
    if label.casefold() in labels:
        return labels.index(label.casefold())
    if value in question.values and (not in_words or all(map(str.isdecimal, labels))):
        return question.values.index(value)
    raise Refused(
        f'"{label}" is not on the campaign\'s scale for {question.key}. Import into a new campaign.'
    )


def _image_pairs(ratings: Ratings, items: list[str], archive: Archive) -> dict[str, list[str]]:
    """Images are named in an item's metadata, or after the item, as 17_a.png and 17_b.png are."""
    named_after: dict[str, list[str]] = {}
    for name in archive.images:
        if match := re.fullmatch(r"(.+)[-_ .]\w{1,6}", PurePosixPath(name).stem):
            named_after.setdefault(match[1], []).append(name)
    pairs = {}
    for item in items:
        found = list(filter(None, map(archive.find, ratings.metadata.get(item, []))))
        pairs[item] = found if len(found) == 2 else named_after.get(item, [])
    if lacking := [item for item, names in pairs.items() if len(names) != 2]:
        raise Refused(
            f"The zip does not hold exactly two images for {len(lacking):,} of the "
            f"{len(items):,} items, such as {lacking[0]}. Use the file names that the table gives, "
            f"or {lacking[0]}_a.png and {lacking[0]}_b.png."
        )
    return pairs


def import_table(
    run: Run,
    *,
    table_id: int,
    raters_in_rows: bool,
    title_of_campaign: str,
    into_id: int | None,
    images: str,
) -> None:
    """The job. It makes a closed campaign, or adds what is new to one that was imported before."""
    table = Table.objects.filter(pk=table_id).first()
    if table is None:
        raise Refused("The table has been deleted. Upload it again.")
    ratings = read_table(table, raters_in_rows=raters_in_rows)
    questions = campaign_questions(ratings)
    table.digest = hashlib.sha256(_levels(ratings, questions).to_csv().encode()).hexdigest()
    same = Campaign.objects.filter(
        **({"pk": into_id} if into_id else {"tables__digest": table.digest})
    )
    campaign = same.first() or Campaign(
        slug=free_slug(title_of_campaign),
        title=title_of_campaign,
        state=Campaign.State.CLOSED,
        source=Campaign.Source.IMPORTED,
        questions=[question.model_dump(mode="json") for question in questions],
        ratings_per_pair=1,
        common_pairs=0,
        simulated=ratings.simulated,
        ready=True,
    )
    levels = _levels(ratings, campaign.asked)
    items = list(levels.index.unique("item"))
    if campaign.pk:
        pictured = set(campaign.pairs.exclude(first=None).values_list("name", flat=True))
        items = [item for item in items if item not in pictured]
    with ExitStack() as stack:
        couples: dict[str, list[Item]] = {}
        if images:
            archive = stack.enter_context(Archive(storage.local_path(images)))
            names = _image_pairs(ratings, items, archive)
            wanted = {name for couple in names.values() for name in couple}
            stored = stack.enter_context(store_images(run, archive, wanted, campaign))
            couples = {item: [stored[name] for name in couple] for item, couple in names.items()}
        job = stack.enter_context(run.finishing())
        campaign.save()
        added = _add_ratings(campaign, _new_rows(campaign, levels), ratings.groups)
        _add_images(campaign, couples)
        table.campaign = campaign
        table.save()
        storage.discard(images)
        job.message = (
            f"Added {added:,} ratings to {campaign}; {len(levels) - added:,} were already there."
        )
        job.result_url = campaign.get_absolute_url()


def _new_rows(campaign: Campaign, levels: pd.DataFrame) -> pd.DataFrame:
    stored = live_frame(campaign)
    stored["item"] = stored["pair"].map(dict(campaign.pairs.values_list("number", "name")))
    stored["sight"] = stored.groupby(["item", "rater"]).cumcount()
    stored = stored.set_index(SIGHT)
    is_known = levels.index.isin(stored.index)
    for question in campaign.asked:
        again = levels.loc[is_known, question.key].dropna().map(dict(enumerate(question.values)))
        if len(changed := again.index[again != stored[question.key].reindex(again.index)]):
            raise Refused(
                f"{len(changed):,} answers differ from those imported before, such as that of "
                f"{changed[0][1]} for {changed[0][0]}. Import into a new campaign."
            )
    return levels[~is_known]


def _add_ratings(campaign: Campaign, levels: pd.DataFrame, groups: dict[str, str]) -> int:
    pairs = {pair.name: pair for pair in campaign.pairs.all()}
    for item in levels.index.unique("item").difference(list(pairs), sort=False):
        pairs[item] = Pair(campaign=campaign, number=len(pairs) + 1, name=item)
    Pair.objects.bulk_create(pair for pair in pairs.values() if pair.pk is None)
    raters = {rater.name: rater for rater in campaign.raters.all()}
    for name in levels.index.unique("rater").difference(list(raters), sort=False):
        group = group_named(campaign, groups.get(name, ""))
        raters[name] = Rater(
            campaign=campaign, number=len(raters) + 1, name=name, group=group, active=False
        )
    Rater.objects.bulk_create(rater for rater in raters.values() if rater.pk is None)

    def assignments() -> Iterator[Assignment]:
        for item, name, sight in levels.index:
            rater = raters[name]
            rater.given = rater.answered = rater.given + 1
            rater.repeated += sight > 0
            yield Assignment(
                rater=rater,
                pair=pairs[item],
                number=rater.given,
                kind=Assignment.Kind.REPEAT if sight else Assignment.Kind.ORDINARY,
                state=Assignment.State.ANSWERED,
                revision=1,
            )

    answers = levels.astype("Int64").to_dict("records")
    Rating.objects.bulk_create(
        Rating(assignment=assignment, answers=given)
        for assignment, given in zip(
            Assignment.objects.bulk_create(assignments()), answers, strict=True
        )
    )
    Rater.objects.bulk_update(raters.values(), ["given", "answered", "repeated"], batch_size=200)
    campaign.pair_count = campaign.planned_pairs = len(pairs)
    campaign.save(update_fields=["pair_count", "planned_pairs"])
    return len(levels)


def _add_images(campaign: Campaign, couples: dict[str, list[Item]]) -> None:
    earlier = {item.name: item for item in campaign.items.all()}
    fresh = {item.name: item for couple in couples.values() for item in couple}
    for name in fresh.keys() & earlier.keys():
        storage.discard(fresh.pop(name).file)
    items = earlier | {item.name: item for item in Item.objects.bulk_create(fresh.values())}
    for pair in campaign.pairs.filter(first=None):
        if pair.name in couples:
            pair.first, pair.second = (items[item.name] for item in couples[pair.name])
            pair.save(update_fields=["first", "second"])
