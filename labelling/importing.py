"""Storing an uploaded table as a campaign's ratings: all of it, or none."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache

import pandas as pd

from fissura import sql, storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from labelling.agreement.ratings import CHOSEN, Ratings, TableError, with_order
from labelling.agreement.tables import read_ratings
from labelling.archives import Archive
from labelling.campaigns import free_slug
from labelling.frames import live_frame
from labelling.images import store_images
from labelling.locks import hold_campaign
from labelling.matching import SIGHT, campaign_questions, image_pairs, levels_of, rater_keys
from labelling.models import Assignment, Campaign, Item, Pair, Rater, Rating, Table, new_key
from labelling.raters import group_named

_read_once = lru_cache(maxsize=1)(read_ratings)
"""A stored file never changes, and its page asks again for each level and standard rater."""


def read_table(table: Table, *, raters_in_rows: bool, order: str = "") -> Ratings:
    try:
        ratings = _read_once(storage.local_path(table.file), raters_in_rows=raters_in_rows)
        return with_order(ratings, order)
    except TableError as error:
        raise Refused(f"{table.name}: {error}") from error


def import_table(
    run: Run, *, table_id: int, raters_in_rows: bool, order: str, name: str, into_id: int | None
) -> None:
    """The job. Its file, if it has one, is a zip of the items' images."""
    table = Table.objects.get(pk=table_id)
    ratings = read_table(table, raters_in_rows=raters_in_rows, order=order)
    campaign, digest = _destination(ratings, name, into_id)
    keys = rater_keys(ratings, campaign)
    levels = levels_of(ratings, campaign.asked, keys)
    with ExitStack() as stack:
        couples: dict[str, list[Item]] = {}
        if run.job.file:
            pictured = Pair.objects.filter(campaign=campaign.pk or 0).exclude(first=None)
            items = levels.index.unique("item").difference([pair.name for pair in pictured])
            archive = stack.enter_context(Archive(storage.local_path(run.job.file)))
            names = image_pairs(ratings, list(items), archive)
            wanted = {name for couple in names.values() for name in couple}
            stored = stack.enter_context(store_images(run, archive, wanted, campaign))
            couples = {item: [stored[name] for name in couple] for item, couple in names.items()}
        job = stack.enter_context(run.finishing())
        _claim(campaign, digest)
        new = _new_rows(campaign, levels)
        _add_ratings(campaign, new, _add_raters(campaign, ratings, keys))
        _mark_chosen(campaign, ratings)
        if couples:
            _add_images(campaign, couples)
        campaign.tables.add(table)
        known = len(levels) - len(new)
        job.message = f"Added {len(new):,} ratings to {campaign}"
        job.message += f"; {known:,} were already there." if known else "."
        job.result_url = campaign.get_absolute_url()


def _destination(ratings: Ratings, title: str, into_id: int | None) -> tuple[Campaign, str]:
    """The chosen campaign, or the one that these very ratings went into before, or a new one.

    The ratings' digest comes with it.
    """
    questions = campaign_questions(ratings)
    new = Campaign(
        title=title,
        state=Campaign.State.CLOSED,
        source=Campaign.Source.IMPORTED,
        questions=[question.model_dump(mode="json") for question in questions],
        ratings_per_pair=1,
        common_pairs=0,
        simulated=ratings.simulated,
        ready=True,
    )
    content = levels_of(ratings, questions, rater_keys(ratings, new)).sort_index(axis=1).to_csv()
    digest = hashlib.sha256(content.encode()).hexdigest()
    if into_id is None:
        campaign = _holding(digest) or new
    elif chosen := Campaign.objects.filter(source=Campaign.Source.IMPORTED, pk=into_id).first():
        campaign = chosen
    else:
        raise Refused("The campaign has been deleted. Import into a new one.")
    if campaign.simulated != ratings.simulated:
        raise Refused("Simulated and real ratings are never mixed. Import into a new campaign.")
    return campaign, digest


def _holding(digest: str) -> Campaign | None:
    imported = Campaign.objects.filter(source=Campaign.Source.IMPORTED)
    return next((campaign for campaign in imported if digest in campaign.digests), None)


def _claim(campaign: Campaign, digest: str) -> None:
    """Another worker may have imported something since the destination was chosen."""
    if campaign.pk:
        hold_campaign(campaign)
    else:
        campaign.slug = free_slug(campaign.title)
        if other := _holding(digest):
            raise Refused(f"These ratings have just been imported into {other}. Find them there.")
    campaign.digests = sorted({*campaign.digests, digest})
    campaign.save(update_fields=["digests"] if campaign.pk else None)


def _new_rows(campaign: Campaign, levels: pd.DataFrame) -> pd.DataFrame:
    stored = live_frame(campaign)
    names = dict(campaign.raters.values_list("source_key", "name"))
    stored["rater"] = stored["rater"].map({name: key for key, name in names.items()})
    stored["item"] = stored["pair"].map(dict(campaign.pairs.values_list("number", "name")))
    stored["sight"] = stored.groupby(["item", "rater"]).cumcount()
    stored = stored.set_index(SIGHT)
    is_known = levels.index.isin(stored.index)
    for question in campaign.asked:
        again = levels.loc[is_known, question.key].dropna().map(dict(enumerate(question.values)))
        if len(changed := again.index[again != stored[question.key].reindex(again.index)]):
            item, key, _ = changed[0]
            raise Refused(
                f"{len(changed):,} answers differ from those imported before, such as that of "
                f"{names[key]} for {item}. Import into a new campaign."
            )
    return levels[~is_known]


def _add_raters(campaign: Campaign, ratings: Ratings, keys: dict[str, str]) -> dict[str, Rater]:
    """Raters by key. They are numbered in that order, so a pseudonym says nothing of the name."""
    raters = {rater.source_key: rater for rater in campaign.raters.all()}
    for name in sorted(keys, key=keys.__getitem__):
        if keys[name] not in raters:
            raters[keys[name]] = Rater(
                campaign=campaign,
                number=len(raters) + 1,
                name=name,
                source_key=keys[name],
                group=group_named(campaign, ratings.groups.get(name, "")),
                active=False,
            )
    Rater.objects.bulk_create(rater for rater in raters.values() if rater.pk is None)
    return raters


def _add_pairs(campaign: Campaign, items: pd.Index) -> dict[str, int]:
    """Returns the id of each of the campaign's pairs, by its name."""
    known = list(campaign.pairs.values_list("name", flat=True))
    new = enumerate(items.difference(known, sort=False), len(known) + 1)
    sql.insert(Pair(campaign=campaign), ["number", "name"], new)
    return dict(campaign.pairs.values_list("name", "pk"))


def _add_ratings(campaign: Campaign, levels: pd.DataFrame, raters: dict[str, Rater]) -> None:
    pairs = _add_pairs(campaign, levels.index.unique("item"))
    keys = [new_key() for _ in range(len(levels))]

    def assignments() -> Iterator[tuple[object, ...]]:
        for key, (item, source_key, sight) in zip(keys, levels.index, strict=True):
            rater = raters[source_key]
            rater.given = rater.answered = rater.given + 1
            rater.repeated += sight > 0
            kind = Assignment.Kind.REPEAT if sight else Assignment.Kind.ORDINARY
            yield key, rater.pk, pairs[item], rater.given, kind.value

    answered = Assignment(state=Assignment.State.ANSWERED, revision=1)
    sql.insert(answered, ["key", "rater_id", "pair_id", "number", "kind"], assignments())
    ids = dict(Assignment.objects.filter(rater__campaign=campaign).values_list("key", "pk"))
    answers = map(json.dumps, levels.astype("Int64").to_dict("records"))
    ratings = zip(map(ids.get, keys), answers, strict=True)
    sql.insert(Rating(), ["assignment_id", "answers"], ratings)
    Rater.objects.bulk_update(raters.values(), ["given", "answered", "repeated"], batch_size=200)
    campaign.pair_count = campaign.planned_pairs = len(pairs)
    campaign.save(update_fields=["pair_count", "planned_pairs"])


def _mark_chosen(campaign: Campaign, ratings: Ratings) -> None:
    named = campaign.pairs.values_list("pk", "name")
    chosen = [Pair(pk=pk, stratum=CHOSEN) for pk, name in named if name in ratings.chosen]
    Pair.objects.bulk_update(chosen, ["stratum"], batch_size=200)
    campaign.chosen_count = campaign.pairs.filter(stratum=CHOSEN).count()
    campaign.save(update_fields=["chosen_count"])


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
