"""Where the servers that tests and benchmarks start are installed."""

import os
import shutil
from pathlib import Path

SERVERS = Path(__file__).parent.parent / ".servers"
OF_A_TEAM = ("initdb", "redis-server", "weed")


def find(program: str) -> str | None:
    """On the path, where Debian keeps PostgreSQL, or where `make programs` puts SeaweedFS."""
    folders = [os.environ["PATH"], *Path("/usr/lib/postgresql").glob("*/bin"), SERVERS / "bin"]
    return shutil.which(program, path=os.pathsep.join(map(str, folders)))
