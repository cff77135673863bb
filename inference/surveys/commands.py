"""What the commands that unroll, and those that import a survey, have in common."""

import os
import re
import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from fissura.accounts.models import User
from fissura.commands import FissuraCommand, number
from fissura.errors import Refused
from fissura.jobs.actions import see_through
from fissura.jobs.models import State
from fissura.outputs import drafts_for, require_writable
from inference.surveys.models import Survey
from inference.tunnels.units import PIXELS_MM, UNITS


class SurveyCommand[AnySurvey: Survey](FissuraCommand):
    """Its methods import what is slow to import, which --help should not wait for."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--title", help="(the first file's name)")
        add("--owner", metavar="USER", help="who may delete it, besides admins")
        add("--out", type=Path, metavar="DIR", help="also write the report and its files here")
        add("--queue", action="store_true", help="leave the work to the server, and end at once")

    def described(self, paths: list[Path], options: dict[str, Any]) -> AnySurvey:
        raise NotImplementedError

    def lines(self, survey: AnySurvey) -> list[str]:
        raise NotImplementedError

    def handle(self, *, paths: list[Path], out: Path | None, queue: bool, **options: Any) -> str:
        from inference.surveys import changing, launching, uploads

        if out and queue:
            raise Refused("--out waits for the work, and --queue does not. Give one of them.")
        if out:
            require_writable(out / "report.pdf")
        for path in paths:
            if not path.is_file() or not os.access(path, os.R_OK):
                raise Refused(f"{path} is not a file that can be read. Check the path.")
            if re.search("[\ud800-\udfff]", path.name):  # As Python keeps bytes that are no text.
                raise Refused(f"The name {path.name!a} is not UTF-8. Rename the file.")
        survey = self.described(paths, options)
        _complete(survey, options["title"] or paths[0].stem[:200], options["owner"])
        self.progress("Copying the files.")
        uploads.import_files(survey, paths)
        where = f"{survey} is at {survey.get_absolute_url()}"
        if queue:
            return where
        try:
            self._finish(survey)
        except Refused, KeyboardInterrupt:
            survey.refresh_from_db()
            if not survey.facts:  # Once it has a map, somebody may be reviewing it.
                changing.delete_survey(survey)
            raise
        if out:
            launching.deliver(survey, by=survey.owner, cloud=True)
            self._finish(survey)
            with drafts_for(out) as drafts:
                for name in (delivery := survey.deliveries.all()[0]).files:
                    shutil.copyfile(delivery.path(name), drafts / name)
        return "\n".join([where, *self.lines(survey)])

    def _finish(self, survey: Survey) -> None:
        while job := survey.jobs.unfinished().last():
            see_through(job, self.progress)
        if stopped := survey.jobs.exclude(state=State.DONE).first():
            raise Refused(f"{stopped.step}: {stopped.message}")
        survey.refresh_from_db()


def _complete(survey: Survey, title: str, owner: str | None) -> None:
    survey.title = title
    if owner:
        survey.owner = User.objects.filter(username__iexact=owner).first()
        if not survey.owner:
            raise Refused(f"There is no user named {owner}. Check the name.")
    try:
        survey.clean_fields(exclude=["owner", "assessment", "files", "facts", "inventory"])
    except ValidationError as error:
        name, (reason, *_) = next(iter(error.message_dict.items()))
        raise Refused(f"{name}: {reason}") from error


def add_unrolling_arguments(parser: ArgumentParser, *, finest_mm: float = PIXELS_MM[0]) -> None:
    add = parser.add_argument
    add("--pixel-mm", type=number(finest_mm, PIXELS_MM[1]), metavar="P", help="a pixel's side (5)")
    add("--units", choices=list(UNITS), help="(as the file says, or the tunnel's width shows)")
    add("--start-chainage", type=number(-1e7, 1e7), metavar="METRES")
    add("--reverse", action="store_true", help="chainage rises to the west or south")
    add(
        "--sides",
        nargs=2,
        default=["left", "right"],
        metavar=("LEFT", "RIGHT"),
        help="the walls' names, looking towards rising chainage",
    )
    add(
        "--cylinder", action="store_true", help="the paper's method, and not the tunnel's own shape"
    )
