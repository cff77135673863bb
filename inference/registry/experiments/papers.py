"""The experiments that there are."""

from typing import NamedTuple


class Paper(NamedTuple):
    title: str
    question: str
    job: str
    launch_route: str


TUNNELS = "tunnels"
PAPERS = {
    TUNNELS: Paper(
        title="Tunnel uncertainty",
        question="Networks learn the joints of one tunnel, and are tested on others, with and "
        "without added noise. How much worse do they get, and do their doubts show it?",
        job="inference.registry.experiments.jobs.tunnels",
        launch_route="new-tunnel-experiment",
    )
}
