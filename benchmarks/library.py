"""Queries against 100,000 library patterns, idle and during training; and proposed traces.

`python -m benchmarks.library` takes about two minutes, and needs the machine to itself.
"""

import json
import time
from functools import partial
from itertools import cycle, islice

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

from benchmarks.measuring import DATA, BenchServer, fissura, row, seconds, table
from benchmarks.server import cpu_seconds
from benchmarks.sketches import sketch
from crackgen import Facade, generate, load_catalogue
from inference.facades.proposals import propose_traces
from inference.facades.rectifying import UNIT_SQUARE, Perspective
from inference.segmentation.cards import starter_of
from inference.segmentation.files import load_model

PATTERNS = 100_000
QUERIES = 24
NEAR_PX = 5
TRAIN = (
    "from fissura.jobs.actions import wake; from labelling.models import Campaign;"
    "from inference.registry.ratings.launching import new_training;"
    "wake(new_training(Campaign.objects.get(), by=None, epochs=1000))"
)
IS_TRAINING = (
    "from fissura.jobs.models import Job;"
    "print(Job.objects.filter(queue='train', state='running').exclude(curves={}).count())"
)


def grow_library(patterns: int) -> None:
    """It runs inside `fissura shell`. The stock repeats, each copy with a little noise in its
    embedding: the time of a search does not depend on what the patterns are."""
    from django.db import transaction

    from inference.library import answering, stock
    from inference.library.models import Embedding, Entry

    rng, shelf = np.random.default_rng(0), answering.warm_up()
    kept = ("geometry", "drawing_version", "archetype", "name", "cause", "cause_origin")
    originals = list(zip(stock.entries().values(*kept), shelf.rows, strict=True))
    if not (copies := list(islice(cycle(originals), patterns - len(originals)))):
        return
    with transaction.atomic():
        entries = Entry.objects.bulk_create(Entry(**fields) for fields, _ in copies)
        embeddings = np.array([np.frombuffer(shelved[-1], "<f4") for _, shelved in copies])
        embeddings += rng.normal(0, 0.05 * embeddings.std(), embeddings.shape)
        Embedding.objects.bulk_create(
            Embedding(version=shelf.version, entry=entry, floats=floats.tobytes())
            for entry, floats in zip(entries, embeddings, strict=True)
        )


def _ask(server: BenchServer, token: str, name: str, content: bytes) -> None:
    heading = f'--cut\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    body = heading.encode() + content + b"\r\n--cut--\r\n"
    headers = {"token": token, "Content-Type": "multipart/form-data; boundary=cut"}
    assert server.call("POST", "/api/queries/", body, **headers)[1]["matches"]


def _files() -> dict[tuple[str, str], list[bytes]]:
    catalogue, rng = load_catalogue(), np.random.default_rng(0)
    names = list(islice(cycle(["23", "30", "102", "201"]), QUERIES))
    archetypes = [catalogue.archetypes[name] for name in names]
    made = [generate(a, catalogue.families[a.family], seed=n) for n, a in enumerate(archetypes)]
    grid = "\n".join(",".join(str(r * (c == 50 + r // 9)) for c in range(100)) for r in range(30))
    return {
        ("Pattern JSON", "wall.json"): [json.dumps(p.model_dump()).encode() for p in made],
        ("Grid, 100 x 30 cells", "wall.csv"): [grid.encode()] * QUERIES,
        ("Sketch, 320 to 3,000 px", "wall.png"): [sketch(name, rng) for name in names],
    }


def queries() -> None:
    files = _files()
    with fissura() as server:
        token = server.run("adduser", "engineer", "--role", "engineer", "--token")
        server.python(f"from benchmarks.library import grow_library; grow_library({PATTERNS})")
        server.fill("rated", 2587, complete=2587)
        ask = partial(_ask, server, token)
        table(f"{PATTERNS:,} patterns", "Meanwhile", "Median", "Slowest", "Processor time")

        def measure(meanwhile: str) -> None:
            for (kind, name), contents in files.items():
                before = cpu_seconds(server.process.pid)
                laps = [1000 * seconds(partial(ask, name, content)) for content in contents]
                used = 1000 * (cpu_seconds(server.process.pid) - before) / QUERIES
                figures = (f"{lap:.0f} ms" for lap in (np.median(laps), max(laps)))
                row(kind, meanwhile, *figures, f"{used:.0f} ms" * (meanwhile == "Nothing"))

        loading = seconds(partial(ask, "wall.json", next(iter(files.values()))[0]))
        measure("Nothing")
        server.python(TRAIN)
        while server.python(IS_TRAINING) == "0":
            time.sleep(2)
        measure("Training")
        assert server.python(IS_TRAINING) == "1"
        print(f"\nTaking the new patterns in, once, took {loading:.1f} s.")


def proposals() -> None:
    model, found, right = load_model(starter_of("cracks")), [], []
    for path in sorted((DATA / "crack-photos/test/images").iterdir()):
        photo = Image.open(path).convert("RGB")
        truth = (
            np.asarray(Image.open(next(path.parents[1].glob(f"masks/{path.stem}.*"))).convert("L"))
            > 127
        )
        size = np.array(photo.size, float)
        square_on = Perspective.of_rectangle(UNIT_SQUARE[::-1] * size, size / 100)
        traced = Image.new("1", photo.size)
        facade = Facade(width_m=size[0] / 100, height_m=size[1] / 100)
        for line in propose_traces(photo, square_on, facade, model):
            ImageDraw.Draw(traced).line(square_on.to_pixels(line).ravel().tolist(), 1)
        lines = np.asarray(traced)
        found.append((distance_transform_edt(~lines)[skeletonize(truth)] <= NEAR_PX) & lines.any())
        right.append((distance_transform_edt(~truth)[lines] <= NEAR_PX) & truth.any())
    table("Photos", "Crack length that is proposed", "Proposed length that is crack")
    row(len(found), *(f"{100 * np.concatenate(hits).mean():.0f} %" for hits in (found, right)))


def main() -> None:
    queries()
    proposals()


if __name__ == "__main__":
    main()
