"""What a campaign asks. An answer is stored as a level: its label's place on the scale, from 0."""

from django.utils.text import slugify
from pydantic import BaseModel

from crackgen.raters import SIMILARITY_SCALE


class CampaignQuestion(BaseModel, frozen=True):
    key: str
    text: str
    hint: str = ""
    labels: tuple[str, ...] = SIMILARITY_SCALE
    numbers: tuple[float, ...] | None = None
    """What each level stood for in an imported table, where that was not 0, 1, 2 and so on."""
    ordered: bool = True

    @property
    def values(self) -> tuple[float, ...]:
        return self.numbers or tuple(range(len(self.labels)))


PAPER_QUESTIONS = (
    CampaignQuestion(
        key="pattern",
        text="How similar are the crack patterns?",
        hint="Where the cracks start, which way they run, and the mechanism behind them.",
    ),
    CampaignQuestion(
        key="severity",
        text="How similar is the severity of the damage?",
        hint="The length and the width of the cracks.",
    ),
    CampaignQuestion(
        key="overall",
        text="How similar are they overall?",
        hint="Both of the above, weighed as you see fit.",
    ),
)

EXPORT_COLUMNS = (
    *("assignment", "pair", "rater", "group", "kind", "surplus", "swapped", "seconds", "revision"),
    *("stratum", "simulated", "rated_at", "pair_name", "first_image", "second_image", "comment"),
)
RESERVED_KEYS = (*EXPORT_COLUMNS, "raters")

INSTRUCTIONS = """\
You will see two facades at a time. Judge how alike their cracks are, as you would on site.

There are no right answers, and a first impression is usually enough. Choose "I cannot say" only \
if you really cannot judge. You can stop at any time, and carry on later."""

CONSENT = """\
I take part of my own free will, and may stop at any time. My answers, and the time that each \
takes, are stored with my user name. They may be published, and used to train models, without \
my name."""


def key_for(name: str) -> str:
    return slugify(name)[:40].strip("-_").replace("-", "_")


def paper_questions() -> list[dict[str, object]]:
    return [question.model_dump(mode="json") for question in PAPER_QUESTIONS]
