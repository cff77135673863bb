"""The `fissura` command."""

import gc
import os
import sys
from importlib import import_module
from importlib.metadata import version

from fissura.loading import loading_for_good

USAGE = """\
Usage: fissura COMMAND [options]

  serve       Start the web server and the workers
  web         Start the web server alone
  worker      Start workers alone, for the queues and the GPU that you choose
  adduser     Add an account, with a sign-in link or an API token
  campaign    Create and open a rating campaign with the paper's design
  patterns    Write generated crack patterns as PNG and JSON
  agreement   Report the raters' agreement in a table or a Zooniverse export
  train       Train a similarity model, or a segmentation model
  query       Find the nearest library patterns and the likely causes
  segment     Find joints, mortar, cracks or delamination, and where to check them
  unroll      Turn lidar scans of a tunnel into a depth map of its lining
  survey      Import a tunnel survey from disk, find its joints, and report on it
  deck        Import a deck's thermal mosaic, find its delaminations, and report on it
  thermal     Convert thermal files to degrees C, keeping the GPS tags of frames
  evaluate    Score a segmentation model on labelled images, and calibrate its risk
  experiment  Run a paper's experiment on labelled or simulated data
  catalogue   Add your own archetypes and facades, for every machine
  backup      Write the whole installation to one file, while it runs
  restore     Bring a backup back, on either stack
  move        Take an embedded installation to PostgreSQL and an object store

`fissura COMMAND --help` lists a command's options, and `fissura help` Django's own commands."""


def main() -> None:
    if sys.argv[1:] in ([], ["--help"], ["-h"]):
        print(USAGE)
        return
    if sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own.
        print(version("fissura"))
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "fissura.settings"
    # PyTorch then asks Linux for huge pages, which saves a network a tenth of its time in faults.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    with loading_for_good():
        import django
        from django.core.exceptions import ImproperlyConfigured
        from django.core.management import execute_from_command_line

        try:
            import_module("fissura.settings")  # Django would report it as an unknown command.
        except ImproperlyConfigured as error:
            sys.exit(str(error))
        django.setup()
    gc.set_threshold(10_000)  # The command has its own libraries to load.
    execute_from_command_line(["fissura", *sys.argv[1:]])
    # Python's last search, through all that the command imported, would take a second. But Triton,
    # which PyTorch's optimisers import, prints a page about leaks unless its objects are collected.
    if "triton" not in sys.modules:
        gc.freeze()


if __name__ == "__main__":
    main()
