"""What the home page asks of a user. It reads the rows afresh, in a fixed number of queries."""

from collections.abc import Sequence

from fissura.accounts.models import User
from fissura.site.attention import campaigns, installation, rating, surveys
from fissura.site.attention.lines import Line
from labelling.models import Rater


def lines_for(user: User, raters: Sequence[Rater]) -> list[Line]:
    """`raters` are from `rating.raters_of`."""
    lines = rating.to_rate(raters)
    if user.assesses:
        lines += installation.failed_jobs(user) + surveys.linings(user) + surveys.decks(user)
    if user.is_admin:
        lines = installation.full_disk() + lines + campaigns.stalled() + installation.new_models()
    return sorted(lines, key=lambda line: not line.urgent)
