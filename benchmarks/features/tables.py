"""Tables of ratings: their agreement, importing one, and exporting a campaign's."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd

from benchmarks.features.costs import Contest, median_seconds, of_command, of_python
from benchmarks.features.installations import RATED_PAIRS, Installation
from benchmarks.features.timings import Timing
from labelling.agreement.alpha import Reliability
from labelling.agreement.report import report_on
from labelling.agreement.tables import read_ratings

ITEMS, RATERS, RATERS_AN_ITEM, LEVELS = 2500, 30, 4, 4
PICTURED_PAIRS = 50
RATINGS = """SELECT a.key, p.number, t.name, r.answers, a.kind, r.seconds, r.revision, r.created_at,
    p.stratum, r.comment FROM labelling_rating r
    JOIN labelling_assignment a ON a.id = r.assignment_id JOIN labelling_pair p ON p.id = a.pair_id
    JOIN labelling_rater t ON t.id = a.rater_id JOIN labelling_campaign c ON c.id = t.campaign_id
    WHERE c.slug = ? AND r.current"""


@cache
def table_of(site: Installation) -> Path:
    """A row for each rating, by raters who mostly agree."""
    rng, items = np.random.default_rng(site.seed), ITEMS * site.scale
    raters = rng.random((items, RATERS)).argsort(axis=1)[:, :RATERS_AN_ITEM]
    scores = rng.uniform(0, LEVELS - 1, (items, 1)) + rng.normal(0, 0.5, raters.shape)
    columns = {
        "item": np.arange(items).repeat(RATERS_AN_ITEM),
        "rater": [f"r{number}" for number in raters.ravel()],
        "score": scores.round().clip(0, LEVELS - 1).astype(int).ravel(),
    }
    pd.DataFrame(columns).to_csv(path := site.folder / "ratings.csv", index=False)
    return path


def _size(site: Installation) -> str:
    return f"{ITEMS * RATERS_AN_ITEM * site.scale:,} ratings by {RATERS} raters"


def upload(site: Installation) -> str:
    """Returns the path of the table's page."""
    return site.submit("/agreement/", {}, file=table_of(site))


def agreement(site: Installation) -> Iterator[Timing]:
    path, what = table_of(site), ("Agreement of a table", _size(site))
    yield Timing(*what, "Page", site.cost(partial(upload, site)))  # It would remember a second.
    command = "agreement", path, "--standard", "r0"
    yield Timing(*what, "Command", of_command(site.server, *command, times=3))
    yield Timing(
        *what, "Python", of_python(_reporting, path), "pandas and one `krippendorff` alpha"
    )
    yield Timing("One alpha", _size(site), "Python", of_python(_one_alpha, path), "`krippendorff`")


def _grid(path: Path) -> pd.DataFrame:
    return pd.read_csv(path).pivot(index="rater", columns="item", values="score")


def _reporting(path: Path) -> Contest:
    return (
        lambda: report_on(read_ratings(path), standard="r0"),
        lambda: krippendorff.alpha(_grid(path).to_numpy(), level_of_measurement="ordinal"),
    )


def _one_alpha(path: Path) -> Contest:
    grid = _grid(path).to_numpy()

    def ours() -> float | None:
        rated = ~np.isnan(grid)
        return Reliability(np.nonzero(rated)[1], grid[rated]).alpha("ordinal")

    return ours, lambda: krippendorff.alpha(grid, level_of_measurement="ordinal")


def import_table(site: Installation) -> Iterator[Timing]:
    start = partial(site.submit, f"{upload(site)}import/", {"title": "Brought in"})
    yield Timing("Import", _size(site), "Page", site.cost_with_jobs(start))


def export(site: Installation) -> Iterator[Timing]:
    fetch = partial(site.request, "GET", f"/api/campaigns/{site.campaign}/ratings.csv")
    cost = site.cost(fetch, times=3)
    with site.database() as database:
        bare = median_seconds(
            lambda: pd.read_sql(RATINGS, database, params=[site.campaign]).to_csv()
        )
    given, cost = f"{3 * RATED_PAIRS * site.scale:,} ratings", cost._replace(baseline_seconds=bare)
    yield Timing("Export", given, "Page, API", cost, "pandas, straight from SQLite")
    freeze = partial(site.submit, f"/campaigns/{site.campaign}/exports/snapshot/", {})
    yield Timing("Taking a snapshot", given, "Page", site.cost_with_jobs(freeze))
    site.server.fill("pictured", pairs := PICTURED_PAIRS * site.scale, seed=site.seed)
    fetch = partial(site.request, "GET", "/api/campaigns/pictured/zooniverse.zip")
    yield Timing("Export for Zooniverse", f"{pairs} pairs", "Page, API", site.cost(fetch))
