"""Large campaigns, written straight into the database. It runs inside `fissura shell`.

Generating and rating 300,000 pairs one by one would take an hour. The rows and counts here are
those that it would leave, but the patterns repeat.
"""

import json
from itertools import cycle, islice
from typing import Any

import numpy as np
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import F, Model
from django.test import Client

from crackgen import load_catalogue
from crackgen.pairs import design_pairs
from crackgen.raters import SimulatedRater, judge
from fissura.accounts.models import Role, User
from labelling import campaigns, raters
from labelling.models import Assignment, Campaign, Item, Pair, Places, Rating, new_key

RATERS = 30
DESIGNS = 500
NOW = "2027-01-01 12:00:00"


def _insert(model: type[Model], rows: list[dict[str, Any]]) -> None:
    columns = ", ".join(f'"{name}"' for name in rows[0])
    marks = ", ".join(["%s"] * len(rows[0]))
    with connection.cursor() as cursor:
        sql = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks})"
        cursor.executemany(sql, [list(row.values()) for row in rows])
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)


@transaction.atomic
def fill(slug: str, pairs: int, *, complete: int, seed: int) -> None:
    """An open campaign with default settings, whose first `complete` pairs have three ratings."""
    rng = np.random.default_rng(seed)
    designs = list(design_pairs(load_catalogue(), DESIGNS, seed=seed))
    campaign = Campaign(slug=slug, title=slug, planned_pairs=pairs, pair_count=pairs, ready=True)
    campaign.save()
    items = Item.objects.bulk_create(
        Item(campaign=campaign, geometry=pattern.model_dump_json(), drawing_version=1)
        for design in designs
        for pattern in (design.first, design.second)
    )
    made = Pair.objects.bulk_create(
        Pair(
            campaign_id=campaign.pk,
            number=number + 1,
            first_id=items[2 * (number % DESIGNS)].pk,
            second_id=items[2 * (number % DESIGNS) + 1].pk,
            stratum=str(designs[number % DESIGNS].stratum),
        )
        for number in range(pairs)
    )
    campaigns.change_state(campaign, Campaign.State.OPEN)
    if not complete:
        return
    groups = cycle(raters.group_named(campaign, name) for name in ("Experts", "PhD", "MSc"))
    panel = [raters.add_rater(campaign, f"earlier-{n}", group=next(groups)) for n in range(RATERS)]
    raters.set_standard(campaign, panel[0])
    judges = [SimulatedRater.draw(rng) for _ in panel]
    truths = cycle([judge(design.first, design.second) for design in designs])
    taken = Places.objects.filter(campaign=campaign, position__lte=complete)
    places = dict(taken.values_list("pair", "pk"))
    serial = (Assignment.objects.order_by("pk").values_list("pk", flat=True).last() or 0) + 1
    assignments: list[dict[str, Any]] = []
    ratings: list[dict[str, Any]] = []
    for pair, truth in zip(islice(made, complete), truths, strict=False):
        for index in rng.choice(RATERS, 3, replace=False):
            rater, pk = panel[index], serial + len(assignments)
            rater.given += 1
            assignments.append(
                {"id": pk, "key": new_key(), "rater_id": rater.pk, "pair_id": pair.pk}
                | {"number": rater.given, "kind": "ordinary", "state": "answered", "revision": 1}
                | {"places_id": places[pair.pk], "leased_at": NOW}
                | {"swapped": False, "surplus": False}
            )
            ratings.append(
                {"assignment_id": pk, "answers": json.dumps(judges[index].rate(truth, rng))}
                | {"revision": 1, "current": True, "seconds": 7.5}
                | {"comment": "", "created_at": NOW}
            )
    _insert(Assignment, assignments)
    _insert(Rating, ratings)
    taken.update(free=0)
    campaign.raters.bulk_update(panel, ["given"])
    campaign.raters.update(answered=F("given"), placed=F("given"))


def enrol(slug: str, count: int) -> None:
    """Prints the session keys of so many raters, as JSON."""
    campaign, keys = Campaign.objects.get(slug=slug), []
    for number in range(count):
        user, _ = User.objects.get_or_create(username=f"crowd-{number}", role=Role.RATER)
        raters.join(campaign, user)
        (client := Client()).force_login(user, "django.contrib.auth.backends.ModelBackend")
        keys.append(client.session.session_key)
    print(json.dumps(keys))
