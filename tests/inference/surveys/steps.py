"""A lining whose every block is known, and what a client does with a survey."""

import io

import numpy as np
import pandas as pd
from PIL import Image

from inference.surveys.masks import open_joints
from tests.inference.segmentation.walls import joints, write_tiff

SHAPE, COURSE, BLOCK, JOINT = (500, 1000), 50, 100, 4
JOINTS = joints(*SHAPE, course=COURSE, brick=BLOCK, joint=JOINT)
SPALLED = np.s_[95:141, 195:291]
"""One whole block, on the right wall. Its face is 12 mm behind the others."""


def depths():
    depth = np.random.default_rng(0).normal(0, 0.4, SHAPE)
    depth[SPALLED] -= 12
    depth[JOINTS] = -16
    depth[400:440, 600:680] = np.nan
    return depth.astype("f4")


def depth_map(folder, **profile):
    return write_tiff(folder / "map.tif", depths(), **profile)


def post(client, path, **body):
    return client.post(path, body, "application/json")


def announce(client, *paths, **settings):
    files = [{"name": path.name, "size": path.stat().st_size} for path in paths]
    return post(client, "/api/surveys/", **{"title": "Box Hill", "uploads": files} | settings)


def send(client, file, content, offset=0):
    return client.put(
        f"/api/uploads/{file['id']}/?offset={offset}", content, "application/octet-stream"
    )


def upload(client, *paths, **settings):
    made = announce(client, *paths, **settings).json()
    for file, path in zip(made["uploads"], paths, strict=True):
        assert send(client, file, path.read_bytes()).json()["received"] == file["size"]
    return made


def deal(client, survey, **wish):
    response = post(client, f"/api/surveys/{survey.pk}/next/", **wish)
    return response.json() if response.status_code == 200 else None


def open_at(client, survey, x, y):
    return deal(client, survey, at={"x": x, "y": y})


def try_edit(client, patch, action, **details):
    base = patch["history"][0]["number"] if patch["history"] else 0
    seen = {"base": base, "assessment": patch["assessment"]}
    return post(client, f"/api/patches/{patch['id']}/", action=action, **seen | details)


def edit(client, patch, action, **details):
    response = try_edit(client, patch, action, **details)
    assert response.status_code == 200, response.json()
    return response.json()


def labels(survey):
    survey.refresh_from_db()
    with open_joints(survey) as found:
        return found.labels_in(survey.extent)


def tile(client, survey, layer, level=0, col=0, row=0):
    response = client.get(f"/surveys/{survey.pk}/tiles/{layer}/{level}/{col}/{row}")
    assert response.status_code == 200, layer
    return np.asarray(Image.open(io.BytesIO(response.content)).convert("RGBA"))


def deliver(client, survey, work, folder):
    assert post(client, f"/api/surveys/{survey.pk}/reports/").status_code == 202
    assert (job := work()).state == "done", job.message
    folder.mkdir(exist_ok=True)
    for name, address in client.get(f"/api/surveys/{survey.pk}/").json()["downloads"].items():
        (folder / name).write_bytes(b"".join(client.get(address).streaming_content))
    return pd.read_csv(folder / "blocks.csv") if (folder / "blocks.csv").exists() else None
