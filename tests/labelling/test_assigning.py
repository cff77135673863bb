import random
from collections import Counter
from datetime import timedelta
from itertools import combinations

import pytest
from django.utils import timezone

from fissura.errors import Refused
from labelling import campaigns, raters
from labelling.models import Assignment, Pair, Places, Rating
from tests.support import ANSWERS, add_raters, answer, make_campaign, make_draft, rate, take

pytestmark = pytest.mark.django_db


def expire(*assignments):
    held = Assignment.objects.filter(pk__in=[a.pk for a in assignments], expires_at__isnull=False)
    held.update(expires_at=timezone.now() - timedelta(seconds=1))


def assert_counts_equal_rows(campaign):
    for places in Places.objects.filter(campaign=campaign):
        assert places.free + places.assignments.count() == campaign.ratings_per_pair
    for rater in campaign.raters.all():
        mine = rater.assignments
        assert (rater.given, rater.placed, rater.repeated, rater.answered) == (
            mine.count(),
            mine.exclude(places=None).count(),
            mine.filter(kind="repeat").count(),
            Rating.objects.filter(assignment__rater=rater, current=True).count(),
        )


def test_each_pair_goes_to_three_different_raters_and_no_more():
    campaign = make_campaign(8)
    counts = [len(rate(rater)) for rater in add_raters(campaign, 5)]
    assert counts == [8, 8, 8, 0, 0]
    assert campaigns.progress_of(campaign) == campaigns.Progress(24, 8, 24, 24)


def test_asking_again_gives_the_same_pair_and_the_last_place_goes_to_one_rater():
    first, second = add_raters(make_campaign(1, ratings_per_pair=1), 2)
    assert take(first) == take(first) != []
    assert take(second) == []


def test_an_expired_lease_frees_its_place_even_for_a_rater_who_has_passed_it():
    campaign = make_campaign(3, ratings_per_pair=1)
    slow, quick = add_raters(campaign, 2)
    (lease,) = take(slow)
    assert len(rate(quick)) == 2
    expire(lease)
    assert [assignment.pair for assignment in rate(quick)] == [lease.pair]
    answer(lease)
    lease.refresh_from_db()
    assert (lease.surplus, lease.ratings.get().answers) == (True, ANSWERS)
    assert_counts_equal_rows(campaign)


def test_a_late_answer_takes_its_place_back_if_nobody_else_has():
    campaign = make_campaign(2, ratings_per_pair=1)
    slow, other = add_raters(campaign, 2)
    (lease,) = take(slow)
    expire(lease)
    rate(other, 1)
    answer(lease)
    lease.refresh_from_db()
    assert not lease.surplus
    assert campaigns.progress_of(campaign).complete == 2


@pytest.mark.parametrize("seed", range(6))
def test_counts_equal_rows_whatever_happens_and_the_campaign_completes(seed):
    campaign = make_campaign(12, repeats=0.2, common_pairs=3)
    panel, chance, seen = add_raters(campaign, 3 + seed % 3), random.Random(seed), []
    for _ in range(120):
        hand = take(chance.choice(panel), chance.randint(1, 3))
        seen += hand
        if hand and chance.random() < 0.5:
            answer(hand[0])
        if seen and chance.random() < 0.4:
            expire(chance.choice(seen))
        if seen and chance.random() < 0.15:
            answer(chance.choice(seen), revision=chance.randint(1, 3))
    assert_counts_equal_rows(campaign)
    for rater in panel * 2:
        rate(rater, answers=ANSWERS)
    assert_counts_equal_rows(campaign)
    assert campaigns.progress_of(campaign).complete == 12
    for pair in campaign.pairs.filter(role="rated"):
        counted = pair.assignments.exclude(places=None).values_list("rater", flat=True)
        assert len(counted) == len(set(counted)) == 3


def test_a_revision_replaces_the_answer_but_keeps_its_history_and_time():
    campaign = make_campaign(2)
    (assignment,) = take(*add_raters(campaign, 1))
    answer(assignment, seconds=7)
    answer(assignment, ANSWERS | {"pattern": 3})
    answer(assignment, ANSWERS | {"pattern": 0}, revision=3, seconds=1)
    answer(assignment, ANSWERS | {"pattern": 1}, revision=2)
    history = assignment.ratings.order_by("revision").values_list(
        "answers__pattern", "current", "seconds"
    )
    assert list(history) == [(2, False, 7), (0, True, 7)]
    campaigns.change_state(campaign, "closed")
    with pytest.raises(Refused, match="closed"):
        answer(assignment, revision=4)


def test_hidden_repeats_come_at_their_rate_after_a_gap_and_take_no_place():
    campaign = make_campaign(60, repeats=0.1)
    done = rate(*add_raters(campaign, 1), answers=ANSWERS)
    firsts = {a.pair_id: a.number for a in done if a.kind == "ordinary"}
    repeats = [a for a in done if a.kind == "repeat"]
    assert (len(firsts), len({a.pair_id for a in repeats})) == (60, 6)
    assert min(a.number - firsts[a.pair_id] for a in repeats) >= 5
    assert 20 < sum(a.swapped for a in done) < 46
    assert_counts_equal_rows(campaign)


def test_everyone_rates_a_stratified_common_set_on_top_of_their_quota():
    campaign = make_campaign(200, common_pairs=None, quota=10)
    common = campaign.pairs.exclude(check_number=None)
    shares = Counter(common.values_list("stratum", flat=True))
    assert sorted(shares.values()) == [5, 10, 10, 12, 13]
    for rater in add_raters(campaign, 5):
        done = rate(rater, answers=ANSWERS)
        assert {a.pair_id for a in done} >= {pair.pk for pair in common}
        assert sum(a.kind == "ordinary" for a in done) == 10
    assert_counts_equal_rows(campaign)


def test_naming_a_standard_rater_brings_a_common_set():
    campaign = make_campaign(9, ratings_per_pair=1)
    standard, late = add_raters(campaign, 2)
    rate(standard)
    assert take(late) == []
    raters.set_standard(campaign, standard)
    assert [a.kind for a in rate(late)] == ["common"] * 3


def test_places_kept_for_a_group_cannot_be_used_up_by_others():
    campaign = make_draft(5)
    raters.reserve(campaign, "Experts", 2)
    campaigns.change_state(campaign, "open")
    assert [len(rate(r)) for r in add_raters(campaign, 2)] == [5, 0]
    experts = add_raters(campaign, 3, group=raters.group_named(campaign, "experts"))
    assert [len(rate(r)) for r in experts] == [5, 5, 0]


def test_co_raters_are_mixed_even_when_they_come_one_after_another():
    campaign = make_campaign(120, quota=40)
    given = [{a.pair_id for a in rate(rater, answers=ANSWERS)} for rater in add_raters(campaign, 9)]
    shared = [len(a & b) for a, b in combinations(given, 2)]
    assert sum(count > 0 for count in shared) > 27  # In a fixed order, only 9 of the 36 would meet.
    assert max(shared) < 35


def test_gold_pairs_go_to_everyone_and_examples_to_nobody():
    campaign = make_draft(4, ratings_per_pair=1)
    gold = campaign.pairs.get(number=2)
    gold.role, gold.answers = Pair.Role.GOLD, ANSWERS
    campaigns.mark_pair(gold)
    campaigns.change_state(campaign, "open")
    kinds = [sorted(a.kind for a in rate(rater)) for rater in add_raters(campaign, 2)]
    assert kinds == [["gold", "ordinary", "ordinary", "ordinary"], ["gold"]]


def test_pausing_stops_new_pairs_but_keeps_an_answer_under_way():
    campaign = make_campaign(3)
    (rater,) = add_raters(campaign, 1)
    (assignment,) = take(rater)
    campaigns.change_state(campaign, "paused")
    answer(assignment)
    assert take(rater) == []
    campaigns.change_state(campaign, "open")
    assert len(rate(rater)) == 2


def test_removing_and_anonymising_keep_ratings_and_free_leases():
    campaign = make_campaign(3)
    (rater,) = add_raters(campaign, 1)
    rate(rater, 2, comment="As I told my colleague")
    take(rater)
    raters.anonymise(rater)
    assert take(rater) == []
    assert (rater.name, rater.user) == ("Anonymous rater 1", None)
    assert list(Rating.objects.values_list("comment", flat=True)) == ["", ""]
    assert sum(Places.objects.values_list("free", flat=True)) == 7
    assert_counts_equal_rows(campaign)


@pytest.mark.parametrize("ending", ["closed", "removed"])
def test_an_answer_that_arrives_after_the_end_is_kept_as_surplus(ending):
    campaign = make_campaign(2)
    (rater,) = add_raters(campaign, 1)
    (assignment,) = take(rater)
    campaigns.change_state(campaign, ending) if ending == "closed" else raters.set_active(
        rater, False
    )
    answer(assignment)
    assert Rating.objects.get().assignment.surplus
    assert_counts_equal_rows(campaign)


def test_an_admin_is_told_when_the_raters_cannot_complete_the_campaign():
    campaign = make_draft(2)
    raters.reserve(campaign, "Experts", 3)
    add_raters(campaign, 2, group=raters.group_named(campaign, "Expert"))
    lacking, idle = raters.staffing_gaps(campaign)
    assert "needs 3 raters from Experts, which has 0" in lacking
    assert "No ratings are left for the 2 raters" in idle
