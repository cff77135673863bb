"""Bundles the front end into the wheel, so that a wheel needs no Node."""

import shutil
import subprocess
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleFrontEnd(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # The Makefile builds it, and again whenever it changes.
        if shutil.which("npm") is None:
            raise RuntimeError(
                "Building Fissura needs Node 26 or later. Install it, or use a wheel."
            )
        shutil.rmtree(f"{self.root}/frontend/static", ignore_errors=True)
        if not shutil.which("esbuild", path=f"{self.root}/node_modules/.bin"):
            subprocess.run(["npm", "ci", "--omit=dev", "--no-audit"], cwd=self.root, check=True)
        subprocess.run(["npm", "run", "build"], cwd=self.root, check=True)
