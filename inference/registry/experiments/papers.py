"""The experiments that there are."""

from typing import NamedTuple


class Paper(NamedTuple):
    title: str
    question: str
    job: str
    launch_route: str


TUNNELS, DECKS = "tunnels", "decks"
PAPERS = {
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
