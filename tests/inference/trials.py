"""Running an experiment's trials as workers would."""

import json
from contextlib import suppress

from inference.experiments.bundles import open_bundle, write_bundle
from inference.experiments.checkpoints import Checkpoint
from inference.experiments.trials import Notes
from inference.registry.experiments.dividing import Prepared
from inference.registry.experiments.inheriting import identity_of


class Killed(Exception):
    pass


class Watched(Notes):
    """With `fatal`, each piece of news kills the trial if a new checkpoint came before it."""

    def __init__(self, *, fatal=False):
        super().__init__()
        self.fatal, self.states = fatal, []

    def report(self, text, *, progress):
        super().report(text, progress=progress)
        if self.state and self.state is not (self.states or [None])[-1]:
            self.states.append(self.state)
            if self.fatal:
                raise Killed

    def write(self, *, progress):
        assert self.progress <= progress <= 1
        super().write(progress=progress)


def in_order(study):
    """The findings, and each trial's journal."""
    journals = [Watched() for _ in study.trials()]
    findings = [study.attempt(*both) for both in zip(study.trials(), journals, strict=True)]
    assert {journal.progress for journal in journals} == {1}
    return findings, journals


def assert_same_on_workers(study, findings, journals, folder):
    """Backwards, killed at every checkpoint, and each time from nothing but the stored material."""
    kind, path = Prepared[type(study)], folder / "material"
    write_bundle(kind(study=study, threads=1), path)
    texts = []
    for trial, unbroken in reversed([*zip(study.trials(), journals, strict=True)]):
        journal, found = Watched(fatal=True), None
        while not found:
            with suppress(Killed):
                found = open_bundle(kind, path).study.attempt(trial, journal)
        assert journal.news == unbroken.news  # So no training was repeated.
        texts.insert(0, found.model_dump_json())
    again = [study.finding.model_validate_json(text) for text in texts]
    assert again == findings
    assert open_bundle(kind, path).study.gather(again) == study.gather(findings)


def checkpoint_of_0_2(study, training=b"", **state):
    return Checkpoint(training, json.dumps({"identity": identity_of(study)} | state)).packed()
