"""Making patterns and campaigns, and rating."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import cycle, islice

from benchmarks.features.costs import Contest, of_command, of_python
from benchmarks.features.installations import PAIRS, Installation
from benchmarks.features.timings import Timing
from benchmarks.rating import Client
from crackgen import generate, load_catalogue
from crackgen.pairs import PAPER_MIX, design_pairs
from crackgen.pictures import picture_png
from crackgen.raters import QUESTIONS, SIMILARITY_SCALE

NEW_PAIRS, PATTERNS, RATINGS = 300, 100, 60


def create(site: Installation) -> Iterator[Timing]:
    pairs = NEW_PAIRS * site.scale
    form = {
        **{"title": "New", "planned_pairs": pairs, "ratings_per_pair": 3, "repeats_percent": 5},
        **{"archetypes": list(load_catalogue().built_in), "scale": "\n".join(SIMILARITY_SCALE)},
        **{f"share_{n}": round(100 * share) for n, share in enumerate(PAPER_MIX.values())},
        **{f"{part}_{n}": key for n, key in enumerate(QUESTIONS) for part in ("key", "text")},
    }
    what = "Creating a campaign", f"{pairs:,} pairs"
    yield Timing(*what, "Page", site.cost_with_jobs(lambda: site.submit("/campaigns/new/", form)))
    command = "campaign", "made", "--pairs", pairs, "--seed", site.seed
    yield Timing(*what, "Command", of_command(site.alone, *command))
    yield Timing(*what, "Python", of_python(_designing, pairs, site.seed))


def _designing(pairs: int, seed: int) -> Contest:
    catalogue = load_catalogue()
    return lambda: sum(1 for _ in design_pairs(catalogue, pairs, seed=seed)), None


def patterns(site: Installation) -> Iterator[Timing]:
    count = PATTERNS * site.scale
    what = "Patterns", f"{count} pictures"
    command = "patterns", "--out", "patterns", "--count", count, "--seed", site.seed
    yield Timing(*what, "Command", of_command(site.server, *command))
    yield Timing(*what, "Python", of_python(_drawing, count, site.seed))


def _drawing(count: int, first_seed: int) -> Contest:
    catalogue = load_catalogue()

    def draw() -> None:
        for seed, name in enumerate(islice(cycle(catalogue.built_in), count), first_seed):
            archetype = catalogue.archetype(name)
            picture_png(generate(archetype, catalogue.families[archetype.family], seed=seed))

    return draw, None


@cache
def raters(site: Installation) -> dict[str, Client]:
    """By interface. The page also leases pairs ahead, and fetches both pictures."""
    by_page, by_api = site.server.add_raters(site.campaign, 2)
    client = partial(Client, site.server, site.campaign)
    return {"Page": client(by_page, as_page=True), "API": client(by_api)}


def rate(site: Installation) -> Iterator[Timing]:
    for interface, rater in raters(site).items():
        given = f"A campaign of {PAIRS * site.scale:,} pairs"
        yield Timing("One rating", given, interface, site.cost(rater.rate, times=RATINGS))
