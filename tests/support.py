"""What several test files need."""

import csv
import io
import json
import os
import time
import zipfile
from posixpath import join

import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from crackgen.raters import SimulatedRater, judge
from fissura.jobs.actions import run_inline
from inference.segmentation.cards import STARTERS
from labelling import campaigns, raters
from labelling.assigning import deal, record, turn_of
from labelling.models import Campaign, Rater

ANSWERS = {"pattern": 2, "severity": 1, "overall": None}
PASSWORD = "lime mortar 1:3"
NEW_MODEL = 2 + len(list(STARTERS.glob("*.safetensors")))
"""The number of the first model after the starters."""


def cannot_run(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def eventually(condition, seconds=120, pause_s=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(pause_s)
    return result


def stored_keys(folder=""):
    """Of all the files in the store, on either stack, but for the mark that pairs it."""
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return set()
    deeper = (stored_keys(join(folder, name)) for name in folders if name != "pairing")
    return {join(folder, name) for name in names}.union(*deeper)


def make_draft(pairs=6, **fields):
    fields = {"title": "Walls", "repeats": 0, "common_pairs": 0, "seed": 1} | fields
    campaign = Campaign(planned_pairs=pairs, **fields)
    campaigns.save_draft(campaign)
    run_inline(campaigns.make_pairs(campaign, by=None))
    campaign.refresh_from_db()
    return campaign


def make_campaign(pairs=6, **fields):
    campaign = make_draft(pairs, **fields)
    campaigns.change_state(campaign, "open")
    return campaign


def add_raters(campaign, count, **fields):
    start = campaign.raters.count()
    return [raters.add_rater(campaign, f"r{start + n}", **fields) for n in range(1, count + 1)]


def take(rater, count=1):
    with turn_of(Rater.objects.filter(pk=rater.pk)) as rater:
        return deal(rater, count)


def answer(assignment, answers=ANSWERS, **details):
    with turn_of(Rater.objects.filter(pk=assignment.rater_id)) as rater:
        record(rater, rater.assignments.get(pk=assignment.pk), answers, **details)


def rate(rater, most=10**6, answers=None, **details):
    """Rate until nothing is left, as a simulated expert unless `answers` are given."""
    rng = np.random.default_rng(rater.number)
    expert, done = SimulatedRater.draw(rng), []
    while len(done) < most and (hand := take(rater)):
        pair = hand[0].pair
        given = answers or expert.rate(judge(pair.first.pattern, pair.second.pattern), rng)
        answer(hand[0], given, **details)
        done.append(hand[0])
    return done


def encode(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def photo(seed, **options):
    pixels = np.random.default_rng(seed).integers(256, size=(90, 120, 3), dtype=np.uint8)
    return encode(Image.fromarray(pixels), "JPEG", **options)


def zip_of(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def zooniverse_export(rows):
    """A classification export of (user, subject, annotations), and optionally other columns."""
    text = io.StringIO()
    columns = "classification_id user_name workflow_id workflow_version annotations subject_data"
    columns += " subject_ids"
    writer = csv.DictWriter(text, columns.split())
    writer.writeheader()
    for number, (user, subject, annotations, *others) in enumerate(rows, 1):
        about = {
            subject: {"retired": None, "image1": f"{subject}-a.png", "image2": f"{subject}-b.png"}
        }
        cells = (number, user, 7, "16.50", json.dumps(annotations), json.dumps(about), subject)
        writer.writerow(dict(zip(columns.split(), cells, strict=True)) | dict(*others))
    return text.getvalue().encode()
