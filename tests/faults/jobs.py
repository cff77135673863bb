"""Jobs that are quick, or that wait to be disturbed."""

import os
import signal
import time

import numpy as np


def quick(run):
    with run.finishing() as job:
        job.message = "The result."


def until_disturbed(run):
    run.save_checkpoint(run.checkpoint() or f"Attempt {run.job.attempt}".encode())
    while run.job.attempt == 1:
        run.write(progress=0.5)
        time.sleep(0.02)
    run.report(f"Resumed from {run.checkpoint().decode()}.")
    quick(run)


def greedy(run):
    np.ones(2**28, np.uint8)
    quick(run)


def killed_thrice(run):
    if run.job.attempt <= 3:
        os.kill(os.getpid(), signal.SIGKILL)  # As Linux does when memory runs out.
    quick(run)
