"""Large campaigns, written straight into the database. It runs inside `fissura shell`.

Generating and rating 300,000 pairs one by one would take an hour. The rows and counts here are
those that it would leave, but the patterns repeat.
"""

import json
from itertools import cycle, islice

import numpy as np
from django.db import transaction
from django.db.models import F
from django.test import Client

from crackgen import load_catalogue
from crackgen.pairs import design_pairs
from crackgen.raters import SimulatedRater, judge
from fissura import sql
from fissura.accounts.models import Role, User
from labelling import campaigns, raters
from labelling.models import Assignment, Campaign, Item, Pair, Places, Rating, new_key

RATERS = 30
DESIGNS = 500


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
    assignments, answers = [], {}
    for pair, truth in zip(islice(made, complete), truths, strict=False):
        for index in rng.choice(RATERS, 3, replace=False):
            rater, key = panel[index], new_key()
            rater.given += 1
            assignments.append((key, rater.pk, pair.pk, rater.given, places[pair.pk]))
            answers[key] = json.dumps(judges[index].rate(truth, rng))
    answered = Assignment(state=Assignment.State.ANSWERED, revision=1)
    sql.insert(answered, ["key", "rater_id", "pair_id", "number", "places_id"], assignments)
    ids = (
        Assignment.objects.filter(rater__campaign=campaign).order_by("pk").values_list("pk", "key")
    )
    ratings = [(pk, answers[key]) for pk, key in ids]
    sql.insert(Rating(seconds=7.5), ["assignment_id", "answers"], ratings)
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
