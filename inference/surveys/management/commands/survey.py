from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from inference.surveys.commands import SurveyCommand, add_unrolling_arguments
from inference.surveys.models import LININGS, Survey


class Command(SurveyCommand[Survey]):
    help = "Import a survey from this machine's disk, find its joints, and optionally report on it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="+", type=Path, metavar="FILE", help="scans, a depth map or a photo")
        add("--source", choices=dict(LININGS), help="(cloud for scans, and otherwise depth)")
        add_unrolling_arguments(parser)
        add("--depth-unit-mm", type=float, metavar="MM", help="one unit of a depth map's values")
        add("--inverted", action="store_true", help="higher values are further from the track")
        add("--portrait", action="store_true", help="the tunnel runs down the map, not across")
        super().add_arguments(parser)

    def described(self, paths: list[Path], options: dict[str, Any]) -> Survey:
        from inference.surveys.changing import MAPPING, require_sound_settings
        from inference.tunnels.clouds import READERS

        usual = "cloud" if paths[0].suffix.lower() in READERS else "depth"
        survey = Survey(
            source=options["source"] or usual,
            start_chainage_m=options["start_chainage"],
            left_name=options["sides"][0],
            right_name=options["sides"][1],
            **{name: options[name] for name in MAPPING if options[name] is not None},
        )
        require_sound_settings(survey)
        return survey

    def lines(self, survey: Survey) -> list[str]:
        from inference.surveys import summary

        lines = [f"{title}: {said}" for title, said in summary.findings(survey)]
        lines += [f"Model: {survey.assessment}."] if survey.assessment else []
        return [*lines, *summary.warnings(survey)]
