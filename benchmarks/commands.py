"""Wall-clock times of the commands, and of a query through the API, on small and large inputs."""

import subprocess
from functools import partial
from io import BytesIO

import krippendorff
import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.measuring import BenchServer, fissura, row, seconds, table
from benchmarks.sketches import sketch
from labelling.agreement.alpha import Floats, Reliability


def _query_by_api(server: BenchServer, token: str, image: bytes) -> None:
    heading = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="wall.png"\r\n\r\n'
    headers = {"token": token, "Content-Type": "multipart/form-data; boundary=cut"}
    _, answer = server.call(
        "POST", "/api/queries/", heading + image + b"\r\n--cut--\r\n", **headers
    )
    assert answer["recognised"]


def _alpha(grid: Floats) -> float | None:
    rated = ~np.isnan(grid)
    return Reliability(np.nonzero(rated)[1], grid[rated]).alpha("ordinal")


def alpha_beside_the_package() -> None:
    rng = np.random.default_rng(0)
    table("Ordinal alpha", "Fissura", "krippendorff package", "Ratio")
    for items, raters, levels in [(33_334, 30, 4), (2000, 3, 101)]:
        grid = np.full((raters, items), np.nan)
        chosen = rng.random((raters, items)).argsort(axis=0)[:3]
        grid[chosen, np.arange(items)] = rng.integers(levels, size=(3, items))
        ours = seconds(partial(_alpha, grid), times=5)
        theirs = seconds(partial(krippendorff.alpha, grid, level_of_measurement="ordinal"), times=5)
        what = f"{3 * items:,} ratings, {raters} raters, {levels} levels"
        row(what, f"{1000 * ours:.1f} ms", f"{1000 * theirs:.0f} ms", f"{theirs / ours:.1f}x")


def main() -> None:
    rng = np.random.default_rng(0)
    with fissura() as server:
        token = server.run("adduser", "engineer", "--role", "engineer", "--token")
        for name, items in (("small.csv", 40), ("large.csv", 20_000)):
            ratings = rng.integers(4, size=(items, 5))
            pd.DataFrame(ratings, columns=list("abcde")).to_csv(server.home / name, index=False)
        drawing = Image.open(BytesIO(sketch("102", rng)))
        images = {}
        for width in (1000, 4000):
            drawing.resize((width, width // 2)).save(path := server.home / f"{width}.png")
            images[width] = path.read_bytes()
        server.fill("rated", 2587, complete=2587)
        table("Command", "Time")
        for command in (
            "--help",
            "campaign small --pairs 3000",
            "campaign large --pairs 30000",
            "patterns --out made --count 1000",
            "agreement small.csv --standard a",
            "agreement large.csv --standard a",
            "query 1000.png",
            "train similarity --campaign rated",
        ):
            run = partial(server.run, *command.split(), stderr=subprocess.DEVNULL)
            row(f"`fissura {command}`", f"{seconds(run):.1f} s")
        table("Query through the API", "Median of 9")
        for width, image in images.items():
            wait = seconds(partial(_query_by_api, server, token, image), times=9)
            row(f"{width:,} x {width // 2:,} px", f"{1000 * wait:.0f} ms")
    alpha_beside_the_package()
