"""The demonstration: simulated ratings, a model trained on them, a query, a tunnel and a deck."""

import datetime
import time
from io import BytesIO

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.db import transaction
from PIL import Image, ImageDraw

from crackgen.raters import SimulatedRater, judge
from fissura import storage
from fissura.deleting import Deletion
from fissura.jobs.actions import new_job, run_inline, wake
from fissura.jobs.models import Job, Queue
from fissura.jobs.running import Run
from fissura.locks import lock
from inference.library.deletions import jobs_of
from inference.library.models import Query
from inference.library.queries import ask, forget
from inference.library.stock import LIBRARY
from inference.registry.models import ModelVersion
from inference.registry.ratings.launching import new_training
from inference.registry.versions import register_starters
from inference.surveys.changing import delete_survey
from inference.surveys.decks.models import Deck
from inference.surveys.deletions import tuned_on, work_on
from inference.surveys.models import Survey
from inference.surveys.uploads import import_files
from labelling import campaigns, deletions, raters
from labelling.assigning import deal, record, turn_of
from labelling.models import Campaign

MARKER = "demo-added"
PAIRS, COMMON_PAIRS, ANSWERS_EACH = 160, 25, 70
GROUPS = {"Experts": 0.9, "PhD students": 1.4, "MSc students": 2.0}
"""Each has three raters, of this carelessness."""


def demo_campaign() -> Campaign | None:
    return Campaign.objects.filter(simulated=True, source=Campaign.Source.GENERATED).first()


def add_demo_once() -> None:
    """Open the campaign and queue the rest. Once removed, the demonstration does not come back."""
    if storages["home"].exists(MARKER) or demo_campaign():
        return
    campaign = Campaign(
        title="Demonstration",
        simulated=True,
        planned_pairs=PAIRS,
        common_pairs=COMMON_PAIRS,
        repeats=0.18,
        seed=0,
    )
    with transaction.atomic():
        campaigns.save_draft(campaign)
        run_inline(campaigns.make_pairs(campaign, by=None))
        campaigns.change_state(campaign, Campaign.State.OPEN)
        ask(ContentFile(_sketch(), "demonstration.png"), by=None, width_mm=18, demo=True)
        wake(
            new_job(
                f"{__name__}.simulate_raters",
                title="Simulate the demonstration's raters",
                queue=Queue.ASSESS,
                owner=None,
                subject=campaign.subject,
                campaign_id=campaign.pk,
            )
        )
        for kind in ("tunnel", "deck"):
            title = f"Simulate the demonstration's {kind}"
            function, subject = f"{__name__}.simulate_{kind}", campaign.subject
            wake(new_job(function, title=title, queue=Queue.ASSESS, owner=None, subject=subject))
    storages["home"].save(MARKER, ContentFile(b""))


def simulate_tunnel(run: Run) -> None:
    from inference.tunnels.simulation.scans import demonstration  # Slow to import.

    survey = Survey(
        title="Demonstration tunnel",
        demo=True,
        pixel_mm=7.5,
        start_chainage_m=1200,
        left_name="down side",
        right_name="up side",
    )
    with storage.scratch() as folder:
        scan = demonstration().write(folder / "simulated.laz")
        with run.finishing() as job:
            job.result_url = import_files(survey, [scan]).get_absolute_url()


def simulate_deck(run: Run) -> None:
    from inference.decks.simulation.decks import demonstration  # Slow to import.

    weather = {
        "overlay_mm": 0,
        "wetness": "dry",
        "wind_m_s": 2,
        "sun": "clear",
        "taken_at": datetime.time(11, 45),
    }
    deck = Deck(title="Demonstration deck", demo=True, night=False, outline_checked=True, **weather)
    with storage.scratch() as folder:
        mosaic = demonstration().write(folder / "simulated.tif")
        with run.finishing() as job:
            job.result_url = import_files(deck, [mosaic]).get_absolute_url()


def simulate_raters(run: Run, *, campaign_id: int) -> None:
    campaign, rng = Campaign.objects.get(pk=campaign_id), np.random.default_rng(0)
    pairs = campaign.pairs.select_related("first", "second")
    truth = {p.pk: judge(p.first.pattern, p.second.pattern) for p in pairs if p.first and p.second}
    panel = [group for group in GROUPS for _ in range(3)]
    done = campaign.raters.filter(user=None).count()
    for number, group in list(enumerate(panel, 1))[done:]:
        simulated = SimulatedRater.draw(rng, carelessness=GROUPS[group])
        with run.writing(progress=number / len(panel)):
            member_of = raters.group_named(campaign, group)
            rater = raters.add_rater(campaign, f"Simulated {number}", group=member_of)
            if number == 1:
                raters.set_standard(campaign, rater)
            with turn_of(campaign.raters.filter(pk=rater.pk)) as rater:
                while rater.answered < ANSWERS_EACH and (hand := deal(rater)):
                    answers = simulated.rate(truth[hand[0].pair_id], rng)
                    record(rater, hand[0], answers, seconds=rng.lognormal(2, 0.4))
        time.sleep(0.15)  # SQLite has one writer at a time, and the first admin may be waiting.
    with run.finishing() as job:
        wake(new_training(campaign, by=None, epochs=12, from_starter=True))
        job.result_url = campaign.get_absolute_url()


def _sketch() -> bytes:
    image = Image.new("RGB", (900, 420), "white")
    pen = ImageDraw.Draw(image)
    for box in [
        (40, 40, 860, 380),
        (140, 150, 290, 280),
        (380, 150, 470, 380),
        (590, 150, 760, 280),
    ]:
        pen.rectangle(box, outline="black", width=3)
    pen.line([(750, 150), (772, 128), (795, 122), (812, 95), (838, 78)], "darkred", 4, "curve")
    pen.line([(610, 280), (598, 305), (575, 318), (566, 350)], "darkred", 4, "curve")
    file = BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def deletion() -> Deletion:
    campaign, surveys = demo_campaign(), Survey.objects.filter(demo=True)
    queries = Query.objects.filter(demo=True)
    of_campaign = deletions.of_campaign(campaign).goes if campaign else {}
    trained = ModelVersion.objects.filter(snapshot__campaign=campaign.pk if campaign else 0)
    subjects = [row.subject for row in (campaign, *surveys) if row]
    return Deletion(
        "the demonstration",
        remove_demo,
        back="home",
        goes={
            "campaign(s)": Campaign.objects.filter(pk=campaign.pk if campaign else 0),
            **of_campaign,
            "model(s)": trained | tuned_on(surveys),
            "example query": queries,
            "survey(s)": surveys,
            **work_on(surveys),
            "job(s)": jobs_of(queries) | Job.objects.filter(subject__in=subjects),
        },
        note="That includes whatever people have added to them. It does not come back.",
    )


@transaction.atomic
def remove_demo() -> None:
    lock(LIBRARY)
    for row in filter(None, [demo_campaign(), *Survey.objects.filter(demo=True)]):
        lock(row.subject)
    lock(ModelVersion.subject)
    for query in Query.objects.filter(demo=True):
        forget(query)
    for survey in Survey.objects.filter(demo=True):
        ModelVersion.objects.filter(pk__in=survey.tunings.values("version")).delete()
        delete_survey(survey)
    if campaign := demo_campaign():
        ModelVersion.objects.filter(snapshot__campaign=campaign).delete()
        campaigns.delete_campaign(campaign)
        register_starters()
