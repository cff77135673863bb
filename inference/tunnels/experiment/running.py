"""Training and testing each network: a trial each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from inference.experiments.checkpoints import Checkpoint
from inference.experiments.ready import Ready
from inference.experiments.rivals import OURS, READY
from inference.experiments.trials import Journal, Study, Trial
from inference.segmentation.learning import Lesson
from inference.segmentation.networks import Network
from inference.segmentation.recipes import Recipe
from inference.tunnels.experiment.design import JOINTS, NOISE_LEVELS, Entry, Scale, entries
from inference.tunnels.experiment.measuring import correlations, measure
from inference.tunnels.experiment.preparing import Material
from inference.tunnels.experiment.results import Measurement, Outcome, Results


class _State(BaseModel):
    pending: list[Measurement] = []
    """Of the tunnels that the network has been tested on so far."""


@dataclass
class TunnelExperiment(Study[Outcome, Results]):
    """A `ready` model is tested beside those trained here."""

    material: Material
    scale: Scale
    seed: int = 0
    ready: Ready | None = None

    finding = Outcome

    @cached_property
    def blank(self) -> Results:
        return Results(
            scale=self.scale,
            seed=self.seed,
            fingerprint=self.material.fingerprint,
            tunnels=self.material.tunnels,
            trained_on=self.material.fit[0].structure,
            ready=self.ready.described(self.material.digests) if self.ready else None,
        )

    def trials(self) -> list[Trial]:
        trials = [Trial(entry.name, n, str(entry)) for n, entry in enumerate(entries(self.scale))]
        return trials + [Trial(READY, 0, READY)] * bool(self.ready)

    def attempt(self, trial: Trial, journal: Journal) -> Outcome:
        weights, saved = Checkpoint.unpacked(journal.checkpoint())
        state, testing_from = _State.model_validate_json(saved), 0.0
        if trial.name == READY and self.ready:
            network, card = self.ready.model
            entry, steps = Entry(READY, card.recipe), card.history[-1].step
            left_out = self.ready.described(self.material.digests).left_out
        else:
            entry, left_out = entries(self.scale, seed=self.seed)[trial.number], []
            learning_px = self._learning_px(entry.recipe)
            testing_from = learning_px / (learning_px + self._testing_px(entry.sampled))
            network, steps, weights = self._train(entry, weights, journal, share=testing_from)
        for tested, finished in self._test(entry, network, state.pending, without=left_out):
            progress = 1 - (1 - testing_from) * (1 - tested)
            if finished:
                checkpoint = Checkpoint(weights, state.model_dump_json().encode())
                journal.save_checkpoint(checkpoint.packed())
                journal.report(f"{entry}: tested on {finished}.", progress=progress)
            else:
                journal.write(progress=progress)
        outcome = Outcome(
            name=entry.name, recipe=entry.recipe, steps=steps, measurements=state.pending
        )
        if entry.sampled and state.pending:
            outcome.correlations = correlations(state.pending)
        journal.report(f"{entry} is finished.", progress=1)
        return outcome

    def gather(self, findings: Sequence[Outcome]) -> Results:
        return self.blank.model_copy(update={"outcomes": list(findings)})

    def _train(
        self, entry: Entry, weights: bytes, journal: Journal, *, share: float
    ) -> tuple[Network, int, bytes]:
        """The network, its steps and its last checkpoint. This is a `share` of its trial."""
        fit, validation = self.material.fit, self.material.validation
        training = Lesson(JOINTS, entry.recipe, fit, validation=validation).training
        if weights:
            training.resume(weights)
        while not training.done:
            latest = training.run_round()
            journal.save_checkpoint(Checkpoint(weights := training.checkpoint()).packed())
            journal.report(
                f"{entry}: {training.progress:.0%} trained, loss {latest.fit_loss:.3f}, "
                f"on the validation part {latest.validation_loss:.3f}.",
                progress=share * training.progress,
            )
        # The paper tells its networks apart by when they stop, so they keep their last weights.
        if entry.name == OURS:
            training.averaged.load_state_dict(training.best)
        return training.averaged, training.step, weights

    def _test(
        self, entry: Entry, network: Network, found: list[Measurement], *, without: Collection[str]
    ) -> Iterator[tuple[float, str]]:
        """Adds to `found`. After each patch: the share tested, and the tunnel if that ends one."""
        samples = self.scale.samples.model_copy(update={"seed": self.seed})
        frozen, done = network.frozen(), {*without, *(m.tunnel for m in found)}
        for tunnel in (t.name for t in self.material.tunnels if t.name not in done):
            for specimen in (own := self.material.specimens_of(tunnel)):
                found += [
                    measure(
                        frozen,
                        specimen,
                        level,
                        samples if entry.sampled else None,
                        redraw=entry.name == READY,
                    )
                    for level in NOISE_LEVELS
                ]
                tested = len(found) / len(NOISE_LEVELS) / len(self.material.specimens)
                yield tested, tunnel if specimen is own[-1] else ""

    def _learning_px(self, recipe: Recipe) -> float:
        """Work is counted in pixels through a network. Learning from one costs four."""
        steps_px = (recipe.steps or 0) * recipe.batch * recipe.crop_px**2
        return 4 * (steps_px + (recipe.epochs or 0) * self.material.fit_px)

    def _testing_px(self, sampled: bool) -> float:
        passes = 5 + sampled * (self.scale.samples.tta + self.scale.samples.mcd / 3)
        area_px = sum(specimen.example.planes[0].size for specimen in self.material.specimens)
        return passes * len(NOISE_LEVELS) * area_px
