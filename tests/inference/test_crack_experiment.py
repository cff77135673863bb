"""The crack paper's experiment, at a scale of seconds."""

import csv
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np
import pytest
import torch
from django.core.management import CommandError

from fissura import storage
from fissura.files.cache import forget
from fissura.jobs.models import Job
from fissura.jobs.running import run_job
from inference.experiments.checkpoints import Checkpoint
from inference.experiments.trials import Notes
from inference.registry.experiments import jobs
from inference.registry.experiments.cracks.launching import new_crack_experiment
from inference.registry.models import Experiment
from inference.similarity.cases import CASES
from inference.similarity.experiment import running
from inference.similarity.experiment.design import SCALES, Scale
from inference.similarity.experiment.results import Results
from inference.similarity.experiment.running import CrackExperiment
from inference.similarity.experiment.simulated import simulate
from labelling import raters
from tests.inference.trials import assert_same_on_workers, checkpoint_of_0_2, in_order
from tests.labelling.test_campaign_pages import rows, upload_images
from tests.support import ANSWERS, add_raters, make_campaign, photo, rate

TINY = Scale(name="quick", epochs=1, narrowing=32, most_pairs=30, seeds=2, simulated_pairs=100)


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setitem(SCALES, "quick", TINY)


@pytest.fixture
def only(monkeypatch):
    def only(*names):
        monkeypatch.setattr(running, "CASES", [case for case in CASES if case.name in names])

    return only


@pytest.fixture(scope="module")
def material():
    return simulate(260, seed=0)


def test_a_simulated_campaign_furnishes_all_eleven_cases_in_the_papers_shares(material):
    results = CrackExperiment(material, SCALES["full"]).blank
    assert (len(results.outcomes), results.scale.seeds, len(results.questions)) == (11, 5, 3)
    assert [sum(outcome.pairs.values()) for outcome in results.outcomes[:3]] == [260, 60, 45]
    assert all(0.5 < ceiling < 1 for ceiling in results.outcomes[0].ceilings.values())
    assert not results.reductions
    assert None not in results.outcomes[2].ceilings.values()
    for case, outcome in zip(CASES[3:], results.outcomes[3:], strict=True):
        fit, test = (outcome.couples[side] for side in ("fit", "test"))
        assert all(set(row).isdisjoint(case.held_out) for row in fit)
        assert not any(set(row).isdisjoint(case.held_out) for row in test)
        assert sum(count for *_, count in test) == outcome.pairs["test"]


def test_trials_find_the_same_on_any_workers(material, only, monkeypatch, tmp_path):
    only("A-S")
    monkeypatch.setattr(running, "LONGEST_ROUND_S", 0)
    study = CrackExperiment(material, TINY)
    assert_same_on_workers(study, *in_order(study), tmp_path)


def test_a_network_learns_nothing_of_held_out_archetypes(material, only):
    only("G-E-5")
    whole = CrackExperiment(material, TINY)
    walls = np.array([len(name) == 2 for name in material.archetypes])
    rasters, experts = material.examples.rasters.copy(), material.experts.copy()
    rasters[walls] = 0
    tested = walls[material.examples.pairs].any(axis=1)
    experts[tested] = experts[tested, :, ::-1]
    examples = replace(material.examples, rasters=rasters)
    blind = CrackExperiment(replace(material, examples=examples, experts=experts), TINY)
    first, other = (e.attempt(e.trials()[0], Notes()).fitting.scores for e in (whole, blind))
    assert first["fit"] == other["fit"]
    assert first["test"] != other["test"]


@pytest.fixture
def small(db, only, monkeypatch):
    """A waiting job of two trials, and the same experiment as a notebook would have it."""
    only("A-A")
    monkeypatch.setitem(SCALES, "quick", scale := TINY.model_copy(update={"simulated_pairs": 24}))
    job = new_crack_experiment(by=None, scale="quick", seed=1)
    return job, CrackExperiment(simulate(24, seed=1), scale, seed=1)


@pytest.mark.both_stacks
def test_each_trial_is_a_job_that_needs_only_the_stored_material(small, monkeypatch):
    job, study = small
    run_job(job.pk)
    job.refresh_from_db()
    assert (job.state, job.parts.count()) == ("parked", 2)
    monkeypatch.delattr(jobs, "simulate")
    for waiting in [*job.parts.order_by("-number"), job]:
        forget(job.file)
        run_job(waiting.pk)
    assert Results.model_validate(Experiment.objects.get().results) == study.run()
    assert (Job.objects.get().state, Job.objects.get().file) == ("done", "")
    news = [line.text for line in job.log.filter(text__startswith="Case")]
    assert news == [f"Case A-A, fitting {number} of 2: finished." for number in (2, 1)]


def test_trials_keep_to_the_threads_that_the_job_began_with_or_say_so(small, monkeypatch):
    (job, _), attempt, used, own = small, CrackExperiment.attempt, [], torch.get_num_threads()

    def counted(*arguments):
        used.append(torch.get_num_threads())
        torch.set_num_threads(1)  # Idle threads spin.
        found = attempt(*arguments)
        torch.set_num_threads(used[-1])
        return found

    monkeypatch.setattr(CrackExperiment, "attempt", counted)
    try:
        for threads in (2, 3, 1):  # The job itself, and then its two trials.
            torch.set_num_threads(threads)
            run_job(Job.objects.waiting().first().pk)
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(own)
    assert used == [2, 1]
    (warning,) = job.whole_log.filter(text__contains="threads")
    assert warning.text.startswith("Case A-A, fitting 2 of 2: this worker has only 1 of the 2")


def test_a_job_that_version_0_2_left_half_done_keeps_its_work(small, work, monkeypatch):
    monkeypatch.setattr(running, "LONGEST_ROUND_S", 0)
    job, study = small
    findings, journals = in_order(study)
    half = study.gather(findings).model_dump(mode="json")
    del half["outcomes"][0]["fittings"][1]
    training, _ = Checkpoint.unpacked(journals[1].state)
    earlier = checkpoint_of_0_2(study, training, results=half)
    Job.objects.update(file=storage.store("checkpoints", earlier))
    assert work().state == "done"
    assert Results.model_validate(Experiment.objects.get().results) == study.gather(findings)
    news = [line.text for line in job.log.filter(text__startswith="Case")]
    assert news == ["Case A-A, fitting 2 of 2: finished."]


def test_from_the_form_to_the_page_on_a_simulated_campaign(admin, engineer, work, only):
    only("A-A", "G-E-8")
    admin.post("/models/experiments/cracks/", {"scale": "quick", "seed": 0})
    job = work()
    assert job.state == "done", job.message
    page = engineer.get(job.result_url)
    for words in ("Table 7", "Figure 13", "Figure 17", "Figure 18", "not validated", "Reduced"):
        assert words in page.text
    assert engineer.get(f"{job.result_url}picture/")["Content-Type"] == "image/jpeg"
    seeds = rows(engineer.get(f"{job.result_url}csv/"))
    assert len(seeds) == 2 * 2 * 2 * 3
    for row in page.context["rows"]:
        key = row.case, row.question, "test"
        own = [float(s["r2"]) for s in seeds if (s["case"], s["question"], s["data_set"]) == key]
        assert row.test_r2 == pytest.approx((fmean(own), stdev(own)), abs=1e-5)
        assert row.test_r2.deviation > 0
    errors = [abs(p.rated - p.predicted) for p in page.context["results"].predictions]
    assert max(errors[::2]) < min(errors[1::2])


def test_a_campaigns_cases_use_their_own_raters_and_raters_see_no_results(
    admin, engineer, fissura, only, tmp_path
):
    only("A-A", "A-E", "A-S")
    campaign = make_campaign(36, ratings_per_pair=1, repeats=0.2)
    standard, expert = add_raters(campaign, 2, group=raters.group_named(campaign, "-Masons"))
    raters.set_standard(campaign, standard)
    for rater, count in ((standard, 18), (expert, 16), (*add_raters(campaign, 1), 99)):
        rate(rater, count)
    with pytest.raises(CommandError, match=r"no group named Surveyors\. Choose from: -Masons"):
        fissura("experiment", "cracks", "--campaign", "walls", "--experts", "Surveyors")
    SCALES["quick"] = TINY.model_copy(update={"seeds": 1, "most_pairs": 35})
    command = ["--campaign", "walls", "--experts=-masons", "--csv", tmp_path / "seeds.csv"]
    output = fissura("experiment", "cracks", *command)
    assert all(words in output for words in ("snapshot 1", "35 were drawn", "A-S overall"))
    assert "are simulated" not in output
    everyone, experts, alone = Results.model_validate(Experiment.objects.get().results).outcomes
    own = standard.assignments.values("pair").distinct().count()
    assert sum(alone.pairs.values()) in (own - 1, own)
    assert own < sum(experts.pairs.values()) < sum(everyone.pairs.values()) == 35
    assert alone.ceilings["pattern"] is not None
    assert len(list(csv.DictReader((tmp_path / "seeds.csv").read_text().splitlines()))) == 18
    raters.join(campaign, engineer.user)
    url = Experiment.objects.get().get_absolute_url()
    assert {engineer.get(url + part).status_code for part in ("", "picture/", "csv/")} == {409}
    assert admin.get(url).status_code == 200


def test_uploaded_images_stay_on_one_side_under_any_name(admin, work):
    files = {f"{copy}{n}.jpg": photo(n) for n in range(8) for copy in "ab"}
    campaign = upload_images(admin, files, planned_pairs=120, ratings_per_pair=1, consent="")
    form = {"scale": "quick", "seed": 0, "campaign": campaign.pk}
    admin.post("/campaigns/walls/make-open/")
    assert "has no ratings yet" in admin.post("/models/experiments/cracks/", form).text
    rate(*add_raters(campaign, 1), answers=ANSWERS)
    SCALES["quick"] = TINY.model_copy(update={"seeds": 1, "most_pairs": 120})
    admin.post("/models/experiments/cracks/", form)
    page = admin.get(work().result_url)
    (outcome,) = page.context["results"].outcomes
    tested = next(n for n in range(2, 17, 2) if n * (n - 1) // 2 == outcome.pairs["test"])
    assert outcome.pairs["dropped"] == tested * (16 - tested)
    assert all(words in page.text for words in ("no archetypes", "No expert", "No standard rater"))
