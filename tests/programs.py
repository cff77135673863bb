"""Installs the programs that the tests lack. It needs no Python package itself."""

import os
import subprocess

from benchmarks.programs import SERVERS, find

PACKAGES = {
    ("chromium-headless-shell", "fonts-liberation"): ("chromium-headless-shell", "chromium"),
    ("postgresql",): ("initdb",),
    ("redis-server",): ("redis-server",),
}
"""Each with the programs of which any one would do instead."""


def install():
    lacking = [
        package
        for packages, programs in PACKAGES.items()
        if not any(map(find, programs))
        for package in packages
    ]
    if lacking and os.geteuid() == 0 and find("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"])
        subprocess.run(
            ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *lacking],
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )
    if not find("weed") and find("micromamba"):
        where = ["--prefix", SERVERS, "--channel", "conda-forge"]
        subprocess.run(["micromamba", "create", "--yes", "--quiet", *where, "seaweedfs"])


if __name__ == "__main__":
    install()
