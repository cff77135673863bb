"""Training and testing each network in turn, a resumable step at a time."""

from collections.abc import Callable, Collection, Iterator

from inference.experiments.checkpoints import State, identity_of, packed, unpacked
from inference.experiments.rivals import OURS, READY, described
from inference.segmentation.files import Model
from inference.segmentation.fitting import Training
from inference.segmentation.learning import Lesson
from inference.segmentation.networks import Network
from inference.segmentation.recipes import Recipe
from inference.tunnels.experiment.design import JOINTS, NOISE_LEVELS, Entry, Scale, entries
from inference.tunnels.experiment.measuring import correlations, measure
from inference.tunnels.experiment.preparing import Material
from inference.tunnels.experiment.results import Measurement, Outcome, Results


class _State(State):
    outcomes: list[Outcome]
    pending: list[Measurement]


class TunnelExperiment:
    """A `ready` model is tested beside those trained here. `tick` is called at each patch."""

    def __init__(
        self,
        material: Material,
        scale: Scale,
        *,
        seed: int = 0,
        ready: Model | None = None,
        ready_title: str = "",
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self.material, self.ready, self.tick = material, ready, tick
        self.entries = entries(scale, seed=seed)
        self.samples = scale.samples.model_copy(update={"seed": seed})
        self.results = Results(
            scale=scale,
            seed=seed,
            fingerprint=material.fingerprint,
            tunnels=material.tunnels,
            trained_on=material.fit[0].structure,
            ready=described(ready.card, ready_title, material.digests) if ready else None,
        )
        self.identity = identity_of(self.results, self.entries)
        self.training: Training | None = None
        self.pending: list[Measurement] = []
        """Those of the network that is being tested."""

    @property
    def progress(self) -> float:
        costs = [(self._learning_px(e.recipe), self._testing_px(e.sampled)) for e in self.entries]
        costs += [(0, self._testing_px(True))] * bool(self.ready)
        finished = len(self.results.outcomes)
        done_px = sum(map(sum, costs[:finished]))
        if finished < len(costs):
            learning_px, testing_px = costs[finished]
            done_px += learning_px * (self.training.progress if self.training else 0)
            tested = len(self.pending) / len(NOISE_LEVELS) / len(self.material.specimens)
            done_px += testing_px * tested
        return done_px / sum(map(sum, costs))

    def follow(self, checkpoint: bytes | None = None) -> Iterator[str]:
        """News, after each round and each tunnel: the moments at which to save a checkpoint."""
        state, weights = unpacked(checkpoint, self._state)
        self.results.outcomes, self.pending = state.outcomes, state.pending
        for entry in self.entries[len(self.results.outcomes) :]:
            fit, validation = self.material.fit, self.material.validation
            training = Lesson(JOINTS, entry.recipe, fit, validation=validation).training
            if weights:
                training.resume(weights)
            self.training, weights = training, b""
            while not training.done:
                latest = training.run_round()
                yield (
                    f"{entry}: {training.progress:.0%} trained, loss {latest.fit_loss:.3f}, "
                    f"on the validation part {latest.validation_loss:.3f}."
                )
            # The paper tells its networks apart by when they stop, so they keep their last weights.
            if entry.name == OURS:
                training.averaged.load_state_dict(training.best)
            yield from self._test(entry, training.averaged, steps=training.step)
        if self.ready and self.results.ready and len(self.results.outcomes) == len(self.entries):
            network, card = self.ready
            entry, left_out = Entry(READY, card.recipe), self.results.ready.left_out
            yield from self._test(entry, network, steps=card.history[-1].step, without=left_out)

    def checkpoint(self) -> bytes:
        return packed(self._state, self.training.checkpoint() if self.training else b"")

    @property
    def _state(self) -> _State:
        return _State(identity=self.identity, outcomes=self.results.outcomes, pending=self.pending)

    def _test(
        self, entry: Entry, network: Network, *, steps: int, without: Collection[str] = ()
    ) -> Iterator[str]:
        frozen, samples = network.frozen(), self.samples if entry.sampled else None
        done = {*without, *(measurement.tunnel for measurement in self.pending)}
        for tunnel in (t.name for t in self.results.tunnels if t.name not in done):
            for specimen in self.material.specimens_of(tunnel):
                self.pending += [
                    measure(frozen, specimen, level, samples, redraw=entry.name == READY)
                    for level in NOISE_LEVELS
                ]
                self.tick()
            yield f"{entry}: tested on {tunnel}."
        outcome = Outcome(
            name=entry.name, recipe=entry.recipe, steps=steps, measurements=self.pending
        )
        if samples and self.pending:
            outcome.correlations = correlations(self.pending)
        self.results.outcomes.append(outcome)
        self.training, self.pending = None, []
        yield f"{entry} is finished."

    def _learning_px(self, recipe: Recipe) -> float:
        """Work is counted in pixels through a network. Learning from one costs four."""
        steps_px = (recipe.steps or 0) * recipe.batch * recipe.crop_px**2
        return 4 * (steps_px + (recipe.epochs or 0) * self.material.fit_px)

    def _testing_px(self, sampled: bool) -> float:
        passes = 5 + sampled * (self.samples.tta + self.samples.mcd / 3)
        area_px = sum(specimen.example.planes[0].size for specimen in self.material.specimens)
        return passes * len(NOISE_LEVELS) * area_px
