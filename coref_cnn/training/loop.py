"""The one training loop: a running average of the weights, early stopping, and resumption."""

import logging
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn
from tqdm import tqdm

from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import atomic
from coref_cnn.distilling.shards import Shard
from coref_cnn.nn.parts import ParameterGroup
from coref_cnn.training.batches import Batches, epoch_batches
from coref_cnn.training.examples import Example
from coref_cnn.training.objective import Objective
from coref_cnn.training.optimizer import Optimizer, hidden_matrices

logger = logging.getLogger(__name__)

_WARM_UP = 0.05  # of the run; the rate then falls linearly
_FINAL_RATE = 0.05
_BAR = "{l_bar}{bar}| {elapsed}<{remaining}"

Report = Callable[[str, float, int], None]


class Trainer:
    def __init__(self, objective: Objective) -> None:
        self.objective, self.settings = objective, objective.training
        modules = nn.ModuleList(filter(None, [objective.network, objective.side_tasks]))
        self.weights = [weights for weights in modules.parameters() if weights.requires_grad]
        groups = objective.network.parameter_groups(self.settings)
        grouped = {weights for group in groups for weights in group.weights}
        others = [weights for weights in self.weights if weights not in grouped]
        matrices = hidden_matrices(modules, others) if self.settings.optimizer == "muon" else []
        self.optimizer = Optimizer(
            [ParameterGroup(others, self.settings.learning_rate), *groups], matrices, self.settings
        )
        self.average: Sequence[Tensor] = (
            [weights.detach().clone() for weights in self.weights] if self.settings.average else self.weights
        )
        self.steps = 0

    def epoch(self, batches: Batches, index: int, title: str) -> dict[str, float]:
        """Each loss, for a hundred tokens."""
        self.objective.network.train()
        totals: Counter[str] = Counter()
        tokens = 0
        with tqdm(desc=title, total=1, bar_format=_BAR, leave=False, file=sys.stderr, disable=None) as bar:
            for batch, done in batches:
                tokens += sum(len(example.document.tokens) for example in batch)
                if losses := self.objective(batch):
                    loss = torch.stack(list(losses.values())).sum()
                    if not loss.isfinite():
                        raise CorefError("training diverged: the loss is not finite; lower training.learning_rate")
                    self._step(loss, (index + done) / self.settings.epochs)
                    totals.update({name: value.item() for name, value in losses.items()})
                bar.update(done - bar.n)
        self.objective.network.eval()
        return {name: 100 * total / max(tokens, 1) for name, total in totals.items()}

    def _step(self, loss: Tensor, progress: float) -> None:
        self.optimizer.zero_grad()
        (loss / self.settings.batch_tokens).backward()
        nn.utils.clip_grad_norm_(self.weights, self.settings.max_gradient, foreach=True)
        self.optimizer.step(min(progress / _WARM_UP, 1 - (1 - _FINAL_RATE) * progress))
        self.steps += 1
        if self.average is not self.weights:
            with torch.no_grad():
                follow = get_ema_multi_avg_fn(min(self.settings.average, 1 - 4 / (self.steps + 3)))
                follow(self.average, self.weights, self.steps)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The network holds the averaged weights inside this block."""

        def swap() -> None:
            for weights, average in zip(self.weights, self.average, strict=True):
                weights.data, average.data = average.data, weights.data

        swap()
        try:
            yield
        finally:
            swap()

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.weights,
            "average": self.average,
            "optimizer": self.optimizer.state_dict(),
            "steps": self.steps,
        }

    def restore(self, state: dict[str, Any]) -> None:
        assign(self.average, state["average"])
        assign(self.weights, state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.steps = state["steps"]


@torch.no_grad()
def assign(targets: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for target, value in zip(targets, values, strict=True):
        target.copy_(value)


def fit(
    objective: Objective,
    examples: Sequence[Sequence[Example]],
    validate: Callable[[], float] | None,
    margin: float,
    seed: int,
    progress_file: Path,
    report: Report,
    shards: Sequence[Shard] = (),
) -> None:
    """Leave the network with the weights of the last epoch within `margin` of the best by `validate`.

    Each epoch is seeded afresh and saved to `progress_file`, so a resumed run ends exactly as an unbroken one.
    """
    trainer, settings, stage = Trainer(objective), objective.training, progress_file.stem
    state: dict[str, Any] = {"epoch": 0, "best_epoch": 0, "best_score": -1.0}
    if progress_file.exists():
        try:
            state = torch.load(progress_file, map_location="cpu", weights_only=True)
            trainer.restore(state["trainer"])
        except (RuntimeError, OSError, EOFError, KeyError, ValueError, UnpicklingError):
            raise CorefError(f"{progress_file} is damaged; delete it to train this stage again") from None
        logger.info("%s: resuming after epoch %d", stage, state["epoch"])
    while state["epoch"] < min(settings.epochs, state["best_epoch"] + settings.patience):
        epoch = state["epoch"] + 1
        rng = random.Random(f"{seed} {stage} {epoch}")
        torch.manual_seed(rng.getrandbits(32))
        title = f"{stage}, epoch {epoch}/{settings.epochs}"
        batches = epoch_batches(examples, shards, epoch, settings.batch_tokens, rng, objective.review)
        losses = trainer.epoch(batches, epoch - 1, title)
        for name, loss in losses.items():
            report(f"{stage}/loss/{name}", loss, epoch)
        with trainer.averaged():
            score = validate() if validate else 0.0
            if score >= state["best_score"] - margin:
                state |= {
                    "best_epoch": epoch,
                    "best_score": max(score, state["best_score"]),
                    "best": [w.detach().clone() for w in trainer.weights],
                }
        if validate:
            report(f"{stage}/dev_score", score, epoch)
        logger.info("%s: loss %.2f%s", title, sum(losses.values()), f", development score {score:.2f}" * bool(validate))
        state |= {"epoch": epoch, "trainer": trainer.state()}
        with atomic(progress_file) as draft:
            torch.save(state, draft)
    assign(trainer.weights, state["best"])
    objective.network.eval().zero_grad()
