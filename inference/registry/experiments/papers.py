"""The experiments that there are."""

from typing import NamedTuple


class Paper(NamedTuple):
    title: str
    question: str
    job: str
    launch_route: str


CRACKS, TUNNELS, DECKS = "cracks", "tunnels", "decks"
PAPERS = {
    CRACKS: Paper(
        title="Crack similarity",
        question="A network learns from raters how alike two crack patterns are. How close does it "
        "come to them, and does it cope with kinds of cracking that it has never seen?",
        job="inference.registry.experiments.jobs.cracks",
        launch_route="new-crack-experiment",
    ),
    TUNNELS: Paper(
        title="Tunnel uncertainty",
        question="Networks learn the joints of one tunnel, and are tested on others, with and "
        "without added noise. How much worse do they get, and do their doubts show it?",
        job="inference.registry.experiments.jobs.tunnels",
        launch_route="new-tunnel-experiment",
    ),
    DECKS: Paper(
        title="Deck delamination",
        question="Networks learn delamination from the thermal images of all bridges but one, and "
        "are tested on that one. Which treatment of the data helps, and is any better than chance?",
        job="inference.registry.experiments.jobs.decks",
        launch_route="new-deck-experiment",
    ),
}
