import random
from collections import Counter
from functools import partial

import pytest
from django.db import transaction

from fissura import sql, storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import new_job
from fissura.jobs.running import run_job
from labelling import campaigns, raters
from labelling.assigning import assignment_of, deal, record, take_turn
from labelling.models import Assignment, Campaign, Places, Rater, Rating, Table
from labelling.snapshots import freeze
from tests.labelling.test_assigning import assert_counts_equal_rows, expire
from tests.support import ANSWERS, add_raters, make_campaign, rate

pytestmark = pytest.mark.team


def turn(rater, count=1, answering=None):
    def act(rater):
        if answering:
            record(rater, assignment_of(rater, answering.key), ANSWERS)
        return deal(rater, count)

    return take_turn(rater.pk, rater.campaign_id, act)


def afresh(row):
    return type(row).objects.get(pk=row.pk)


def test_a_crowd_that_leases_ahead_and_lets_leases_expire_completes_each_pair_once(elsewhere):
    campaign = make_campaign(30, common_pairs=3, repeats=0.1)
    panel = add_raters(campaign, 8)

    def keep_rating(rater):
        chance, hand = random.Random(rater.number), turn(rater, 4)
        while hand:
            if chance.random() < 0.3 and (
                lease := Assignment.objects.exclude(expires_at=None).last()
            ):
                expire(lease)
            hand = turn(rater, 4, answering=hand[0])

    for future in [elsewhere(keep_rating, rater) for rater in panel]:
        future.result(120)
    for rater in panel:  # What came free after they had finished.
        rate(rater, answers=ANSWERS)
    assert_counts_equal_rows(campaign)
    counted = Rating.objects.exclude(assignment__places=None)
    assert list(Counter(counted.values_list("assignment__pair")).values()) == [3] * 30


def test_a_pair_that_another_is_taking_is_passed_over_for_now_or_waited_for(meanwhile):
    first, second = add_raters(make_campaign(2, ratings_per_pair=2), 2)
    with transaction.atomic():
        (taken,) = turn(first)
        beside = meanwhile(turn, second)
        assert beside.done()
        (other,) = beside.result()
        last = meanwhile(turn, second, 1, other)
        assert not last.done()
    assert other.pair != taken.pair == last.result(30)[0].pair


def test_a_lease_that_falls_due_while_others_are_released_keeps_its_place(db, monkeypatch):
    campaign = make_campaign(2, ratings_per_pair=1)
    slow, other = add_raters(campaign, 2)
    (first, second), change = turn(slow, 2), sql.change

    def falling_due(*arguments):
        expire(second)
        return change(*arguments)

    expire(first)
    monkeypatch.setattr(sql, "change", falling_due)
    turn(other)
    assert_counts_equal_rows(campaign)


def test_two_raters_free_an_expired_place_once(overlapping):
    campaign = make_campaign(2, ratings_per_pair=1)
    slow, first, second = add_raters(campaign, 3)
    expire(*turn(slow, 2))
    (one,), (other,) = overlapping(partial(turn, first), partial(turn, second))
    assert one.pair != other.pair
    assert_counts_equal_rows(campaign)


def test_closing_or_deleting_waits_for_a_turn_and_leaves_nothing_behind(overlapping):
    campaign = make_campaign(3)
    (rater,) = add_raters(campaign, 1)
    close = partial(campaigns.change_state, afresh(campaign), "closed")
    (lease,), _ = overlapping(partial(turn, rater), close)
    assert [places.free for places in Places.objects.all()] == [3, 3, 3]
    assert_counts_equal_rows(campaign)
    overlapping(partial(turn, rater, 1, lease), partial(campaigns.delete_campaign, campaign))
    assert not Rating.objects.exists()


def test_whoever_waited_for_a_deleted_campaign_is_told(overlapping):
    campaign = make_campaign(1)
    late = partial(raters.add_rater, afresh(campaign), "late")
    with pytest.raises(Refused, match="That campaign has just been deleted"):
        overlapping(partial(campaigns.delete_campaign, campaign), late)


def test_raters_groups_snapshots_and_slugs_are_each_made_once(overlapping):
    campaign = make_campaign(1)
    add = (partial(raters.add_rater, afresh(campaign), name) for name in "ab")
    assert [rater.number for rater in overlapping(*add)] == [1, 2]
    name = (partial(raters.group_named, afresh(campaign), name) for name in ("PhD", "phd"))
    assert len(set(overlapping(*name))) == 1
    rate(Rater.objects.first(), answers=ANSWERS)
    assert len(set(overlapping(lambda: freeze(afresh(campaign))))) == 1
    overlapping(lambda: campaigns.save_draft(Campaign(title="Piers")))
    assert {c.slug for c in Campaign.objects.all()} == {"walls", "piers", "piers-2"}


def test_a_table_that_two_workers_import_at_once_makes_one_campaign(overlapping):
    key = storage.store("uploads", b"item,rater,score\n1,a,1\n1,b,2\n2,a,3\n2,b,3\n", like=".csv")
    table = Table.objects.create(owner=User.objects.create(username="a", role="admin"), file=key)
    options = {"raters_in_rows": False, "order": "", "name": "Walls", "into_id": None}
    options |= {"title": "", "queue": "assess", "owner": None, "subject": table.subject}
    jobs = [new_job("labelling.importing.import_table", table_id=table.pk, **options) for _ in "ab"]
    overlapping(*(partial(run_job, job.pk) for job in jobs))
    assert (Campaign.objects.count(), Rating.objects.count()) == (1, 4)
    assert "have just been imported into Walls" in afresh(jobs[1]).message
