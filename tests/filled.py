"""An installation with one of everything, for tests of what must hold for all of it.

The cast: `owner`, an engineer, made all that can be owned. `teammate` is another engineer. `rater`
rates in the campaigns, `outsider` is a rater who is in none of them, and `admin` is an admin.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

from django.core.files.base import ContentFile
from django.test import Client
from shapely import Point, box

from fissura import storage
from fissura.accounts.actions import invite, issue_token
from fissura.accounts.models import User
from fissura.jobs.actions import cancel, new_job, run_inline, see_through
from fissura.jobs.models import Job
from inference.decks.experiment import design, results
from inference.experiments.rivals import ReadyModel
from inference.library import embedding, stock
from inference.library.cases import actions as cases
from inference.library.editor.actions import start_tracing
from inference.library.markings.actions import start_marking
from inference.library.models import Case, Marking, Reply
from inference.library.queries import ask
from inference.registry import versions
from inference.registry.masks import actions as datasets
from inference.registry.models import DataSet, Experiment, Scoring
from inference.segmentation.cards import Samples, starter_of
from inference.similarity.cards import STARTER
from inference.surveys import launching
from inference.surveys.decks.models import Deck, Flight
from inference.surveys.models import Survey
from inference.surveys.uploads import import_files
from labelling import campaigns, raters
from labelling.models import Campaign, Table
from labelling.snapshots import freeze
from tests import support
from tests.copies import afresh, stored_once
from tests.inference.library.patterns import LEFT, ZIGZAG, pattern_file
from tests.inference.segmentation import walls
from tests.inference.surveys import steps
from tests.inference.surveys.decks import steps as deck_steps

CAST = {
    "admin": "admin",
    "owner": "engineer",
    "teammate": "engineer",
    "rater": "rater",
    "outsider": "rater",
}
PRIVATE = "Hush"
"""It is in the name of everything that only the owner and admins may see."""


def client_of(user, **options):
    client = Client(**options)
    client.user = user
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def fill():
    """Fills the present database and store. Returns the things by name, and `tokens` by user."""
    made = SimpleNamespace(tokens={})
    for name, role in CAST.items():
        setattr(made, name, user := User(username=name, role=role))
        user.set_password(support.PASSWORD)
        user.save()
        made.tokens[name] = issue_token(user, f"Script of {name}")
    made.invitation, made.invitation_path = invite("engineer", by=made.admin, note="Newcomer")
    with (
        TemporaryDirectory() as folder,
        patch("inference.similarity.stock.PER_ARCHETYPE", 2),
        patch("inference.surveys.jobs.segmenting.USUAL", Samples(mcd=2, tta=1)),
        patch("inference.surveys.decks.jobs.segmenting.SAMPLES", Samples(mcd=2, tta=1)),
        patch("fissura.celery.app.send_task"),
    ):
        versions.register_starters()
        for add in (_campaigns, _library, _models, _tunnel, _deck):
            add(made, Path(folder))
            _work()
        _jobs(made)
    embedding.shelf_of.cache_clear()
    return made


def _work():
    while job := Job.objects.filter(state="queued", parent=None).last():
        see_through(job)
    assert not [job.message for job in Job.objects.filter(state="failed")]


def _picture():
    return storage.store("previews", support.photo(0))


def _campaigns(made, folder):
    made.draft = support.make_draft(2, title="Draft")
    made.campaign = campaign = support.make_draft(5, title="Walls")
    made.example = campaign.pairs.order_by("number").last()
    made.example.role, made.example.answers = "example", support.ANSWERS
    campaigns.mark_pair(made.example)
    campaigns.change_state(campaign, "open")
    group = raters.group_named(campaign, "Experts")
    made.seat = raters.join(campaign, made.rater, group=group)
    raters.invite_raters(campaign, ["Late"], group=group, by=made.admin)
    client_of(made.rater).post("/campaigns/walls/start/")
    for rater in (made.seat, *support.add_raters(campaign, 1)):
        support.rate(rater, 3)
    (made.assignment,) = support.take(made.seat)
    made.snapshot = freeze(campaign)

    made.photos = Campaign(title="Photos", planned_pairs=2, repeats=0, common_pairs=0)
    images = support.zip_of({f"{n}.jpg": support.photo(n) for n in range(3)})
    campaigns.save_draft(made.photos, images=ContentFile(images))
    run_inline(campaigns.make_pairs(made.photos, by=made.admin))

    key = storage.store("uploads", b"item,ann,bob\na,1,2\nb,2,2\nc,3,4\n", like=".csv")
    made.table = Table.objects.create(owner=made.owner, name=f"{PRIVATE}.csv", file=key)
    client_of(made.admin).post(f"/agreement/{made.table.pk}/import/", {"title": "Imported"})


def _library(made, folder):
    stock.restock()
    made.listed_case = Case(owner=made.owner, title="Mill", cause="Wall tie corrosion")
    made.case = Case(owner=made.owner, title=f"{PRIVATE} barn", cause="Roof spread")
    for case in (made.listed_case, made.case):
        cases.save_case(case)
        cases.add_close_ups(case, [ContentFile(support.photo(1), "tie.jpg")])
    drawing = ContentFile(pattern_file(ZIGZAG, 12), "front.json")
    made.elevation, _ = ask(drawing, by=made.owner, case=made.listed_case)
    ask(ContentFile(pattern_file(LEFT), f"{PRIVATE}.json"), by=made.owner, case=made.case)
    made.query, _ = ask(ContentFile(pattern_file(LEFT, 3), f"{PRIVATE}.json"), by=made.owner)
    made.tracing = start_tracing(ContentFile(support.photo(2), f"{PRIVATE}.jpg"), by=made.owner)
    close_up = ContentFile(support.photo(3), f"{PRIVATE}.jpg")
    start_marking(close_up, kind="cracks", pixel_mm=None, by=made.owner)
    _work()
    made.marking = Marking.objects.get(owner=made.owner)
    proposing = _job(made, "Propose traces", subject=made.tracing.subject, state="done")
    Reply.objects.create(job=proposing, content=[])
    cases.list_case(made.listed_case, made.listed_case.elevations.all())
    made.entry = stock.entries().first()


def _models(made, folder):
    made.model = versions.register("similarity", STARTER.read_bytes(), snapshot=made.snapshot)
    made.dataset = DataSet.objects.create(title="Bricks", kind="mortar")
    walls.write_walls(folder, 2, size=(64, 96))
    files = {
        role: [ContentFile(path.read_bytes(), path.name) for path in (folder / role).iterdir()]
        for role in ("images", "masks")
    }
    run_inline(datasets.new_upload(made.dataset, by=made.admin, **files))
    made.mortar = versions.register("mortar", starter_of("mortar").read_bytes(), picture=_picture())
    run_inline(datasets.new_comparison(made.dataset, by=made.owner, versions=[made.mortar]))
    made.scoring = Scoring.objects.get(version=made.mortar)
    fold = {"sound_px": 90, "delaminated_px": 10, "off_deck_px": 0}
    fold["tiles"] = dict.fromkeys(design.ANNOTATIONS, (8, 2))
    found = results.Results(
        **{"scale": design.SCALES["quick"], "seed": 0, "night": False, "fingerprint": "0" * 16},
        folds=[results.Fold(bridge="North", **fold)],
        ready=ReadyModel(title="Model 1", trained_on="decks", simulated=True, left_out=[]),
        outcomes=[
            results.Outcome(method=method, bridge="North", counts=(8, 3, 2, 87), steps=2)
            for method in design.METHODS
        ],
    )
    made.experiment = Experiment.objects.create(
        **{"paper": "decks", "data": "a bridge", "simulated": True, "reduced": True},
        results=found.model_dump(mode="json"),
        picture=_picture(),
    )


def _tunnel(made, folder):
    made.survey = survey = Survey(
        title="Box Hill", source="depth", pixel_mm=5, depth_unit_mm=1, owner=made.owner
    )
    import_files(survey, [walls.write_tiff(folder / "map.tif", steps.depths()[:160, :320])])
    _work()
    survey.refresh_from_db()
    client = client_of(made.owner)
    opened = steps.open_at(client, survey, 9, 9)
    steps.edit(client, steps.edit(client, opened, "draw", points=[[5, 5], [90, 40]]), "accept")
    made.zone = survey.zones.create(name="Repair", outline=[[0, 0], [60, 0], [60, 60]])
    made.mark = survey.marks.create(x=20, y=20, note="Flush repointing")
    scores = dict.fromkeys(("blockwise_iou", "panoptic_quality", "dice"), 0.5)
    made.tuning = survey.tunings.create(
        version=versions.register("joints", starter_of("joints").read_bytes()),
        **{"started_from": "Model 1", "learnt_patches": 1, "held_patches": 1},
        **{"before": scores, "after": scores, "files": {"before.jpg": _picture()}},
    )
    run_inline(launching.deliver(survey, by=made.owner, cloud=False))
    made.report = survey.deliveries.get()
    survey.assessment.parts.create(number=0, file=storage.store("parts", b"A finished tile"))

    arriving = steps.announce(client, folder / "map.tif", title="Half sent", source="depth").json()
    steps.send(client, arriving["uploads"][0], b"II*\0")
    made.arriving = Survey.objects.get(pk=arriving["id"])


def _deck(made, folder):
    made.deck = deck = Deck(title="Park River", night=False, owner=made.owner)
    import_files(deck, [deck_steps.mosaic(folder, deck_steps.celsius()[:, :250])])
    _work()
    deck.refresh_from_db()
    deck_steps.rule(client_of(made.owner), deck, "confirm", "D1")
    made.area = deck.areas.create(kind="lane", name="Lane 1", shape=box(0, 0, 250, 80))
    made.sounding = deck.soundings.create(shape=Point(60, 50).buffer(4), hollow=True)
    frames = storage.store("frames", b"PK", like=".zip")
    made.flight = Flight.objects.create(name=PRIVATE, file=frames, size=2, owner=made.owner)
    run_inline(launching.deliver(deck, by=made.owner, cloud=False))


def _job(made, title, *, subject="", **fields):
    function = "inference.library.cases.importing.import_cases"
    job = new_job(function, title=title, queue="assess", owner=made.owner, subject=subject)
    Job.objects.filter(pk=job.pk).update(**fields)
    return job


def _jobs(made):
    upload = storage.store("uploads", support.zip_of({"table.csv": "case,file"}))
    cancel(job := _job(made, f"Import cases: {PRIVATE}.zip", file=upload, picture=_picture()))
    made.job = job
    made.survey_job = launching.deliver(made.survey, by=made.owner, cloud=False)
    cancel(made.survey_job)


def fill_or_copy():
    """Filling takes seconds, so a process does it once, and later tests get a copy."""
    return refreshed(stored_once("filled", fill))


def refreshed(made):
    things = vars(made).items()
    return SimpleNamespace(**{name: afresh(t) if hasattr(t, "pk") else t for name, t in things})
