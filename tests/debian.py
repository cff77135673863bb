"""Installs the Debian packages that the tests lack. It needs no Python package itself."""

import os
import shutil
import subprocess

PACKAGES = {
    ("chromium-headless-shell", "fonts-liberation"): ("chromium-headless-shell", "chromium"),
}
"""Each with the programs of which any one would do instead."""


def install():
    lacking = [
        package
        for packages, programs in PACKAGES.items()
        if not any(map(shutil.which, programs))
        for package in packages
    ]
    if lacking and os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"])
        subprocess.run(
            ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *lacking],
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )


if __name__ == "__main__":
    install()
