import os
import shutil
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from fissura.accounts.models import User
from fissura.commands import FissuraCommand
from fissura.errors import Refused
from fissura.jobs.actions import sweep
from fissura.jobs.models import State
from fissura.jobs.running import run_job
from fissura.outputs import drafts_for, require_writable
from inference.surveys.commands import add_unrolling_arguments
from inference.surveys.models import Survey


class Command(FissuraCommand):
    help = "Import a survey from this machine's disk, find its joints, and optionally report on it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="+", type=Path, metavar="FILE", help="scans, a depth map or a photo")
        add("--title", help="(the first file's name)")
        add("--source", choices=Survey.Source.values, help="(cloud for scans, and otherwise depth)")
        add("--owner", metavar="USER", help="who may delete it, besides admins")
        add_unrolling_arguments(parser)
        add("--depth-unit-mm", type=float, metavar="MM", help="one unit of a depth map's values")
        add("--inverted", action="store_true", help="higher values are further from the track")
        add("--portrait", action="store_true", help="the tunnel runs down the map, not across")
        add("--out", type=Path, metavar="DIR", help="also write the report and its files here")
        add("--queue", action="store_true", help="leave the work to the server, and end at once")

    def handle(self, *, paths: list[Path], out: Path | None, queue: bool, **options: Any) -> str:
        # These are slow to import, which --help should not wait for.
        from inference.surveys import changing, launching, summary, uploads
        from inference.tunnels.clouds import READERS

        if out and queue:
            raise Refused("--out waits for the work, and --queue does not. Give one of them.")
        if out:
            require_writable(out / "report.pdf")
        source = options["source"] or ("cloud" if paths[0].suffix.lower() in READERS else "depth")
        survey = _described(paths, source, changing.MAPPING, options)
        changing.require_sound_settings(survey)
        self.progress("Copying the files.")
        uploads.import_files(survey, paths)
        lines = [f"{survey} is at {survey.get_absolute_url()}"]
        if queue:
            return lines[0]
        try:
            self._finish(survey)
        except (Refused, KeyboardInterrupt):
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
        lines += [f"{title}: {said}" for title, said in summary.findings(survey)]
        lines += [f"Model: {survey.assessment}."] if survey.assessment else []
        return "\n".join([*lines, *summary.warnings(survey)])

    def _finish(self, survey: Survey) -> None:
        """A server's worker may take a job first. It is then waited for."""
        while job := survey.jobs.unfinished().last():
            run_job(job.pk, echo=self.progress)
            sweep()
            time.sleep(0.1)
        if stopped := survey.jobs.exclude(state=State.DONE).first():
            raise Refused(f"{stopped.step}: {stopped.message}")
        survey.refresh_from_db()


def _described(
    paths: list[Path], source: str, names: tuple[str, ...], options: dict[str, Any]
) -> Survey:
    for path in paths:
        if not path.is_file() or not os.access(path, os.R_OK):
            raise Refused(f"{path} is not a file that can be read. Check the path.")
    survey = Survey(
        title=options["title"] or paths[0].stem,
        source=source,
        start_chainage_m=options["start_chainage"],
        left_name=options["sides"][0],
        right_name=options["sides"][1],
        **{name: options[name] for name in names if options[name] is not None},
    )
    if options["owner"]:
        survey.owner = User.objects.filter(username__iexact=options["owner"]).first()
        if not survey.owner:
            raise Refused(f"There is no user named {options['owner']}. Check the name.")
    try:
        survey.clean_fields(exclude=["owner", "assessment", "files", "facts", "inventory"])
    except ValidationError as error:
        name, (reason, *_) = next(iter(error.message_dict.items()))
        raise Refused(f"{name}: {reason}") from error
    return survey
