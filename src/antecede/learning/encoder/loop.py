"""Stepping through the batches, validating, and keeping enough on disk to go on after a kill."""

import json
import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from antecede.errors import InputError, ModelError
from antecede.files import replacing
from antecede.learning.encoder.citing import Citing, Rows
from antecede.learning.encoder.losses import contrastive_loss, triplet_loss
from antecede.learning.encoder.network import Network
from antecede.learning.encoder.recipe import Recipe
from antecede.learning.encoder.validation import Validation
from antecede.progress import Progress

log = logging.getLogger(__name__)

CHECKPOINT_FORMAT = "1"
SECONDS_BETWEEN_CHECKPOINTS = 60
WARM_UP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0
TEXTS_PER_VALIDATION_ROUND = 256


class Run:
    """`scores` has the validation score after each number of examples, from 0 on. `fingerprint` names the job."""

    def __init__(self, network: Network, recipe: Recipe, checkpoint: Path, fingerprint: str) -> None:
        self._network, self._recipe, self._checkpoint = network, recipe, checkpoint
        self._stamp = {"antecede_format": CHECKPOINT_FORMAT, "fingerprint": fingerprint}
        self._optimiser = torch.optim.AdamW(network.weights.values(), recipe.rate, fused=True)
        self._memory: dict[str, Tensor] = {}
        self._best: dict[str, Tensor] = {}
        self._steps = 0
        self.scores: dict[int, float] = {}
        if checkpoint.exists():
            self._restore()

    def train(self, citing: Citing, batches: Sequence[Rows], validation: Validation, progress: Progress) -> None:
        """Leaves the network with the weights that validated best."""
        total, done, saved = sum(map(len, batches)), sum(map(len, batches[: self._steps])), time.monotonic()
        if not self.scores:
            self._validate(validation, 0, progress)
        for batch in batches[self._steps :]:
            progress("Training", done, total)
            self._step(citing, batch, len(batches))
            done += len(batch)
            if due := done == total or done % self._recipe.validate_every < len(batch):
                self._validate(validation, done, progress)
            if due or time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                self._save()
                saved = time.monotonic()
        progress("Training", total, total)
        self._network.load(self._best)

    def _step(self, citing: Citing, batch: Rows, steps: int) -> None:
        network, recipe = self._network, self._recipe
        rise = max(1, round(WARM_UP_SHARE * steps))
        share = min((self._steps + 1) / rise, (steps - self._steps) / (steps - rise + 1))
        self._optimiser.param_groups[0]["lr"] = recipe.rate * share
        if recipe.loss == "triplet":
            loss = triplet_loss(network, citing, batch, recipe.margin)
        else:
            loss = contrastive_loss(network, citing, batch, self._memory)
        torch.autograd.backward(loss)
        network.gather_gradients()
        if not torch.nn.utils.clip_grad_norm_(network.weights.values(), MAX_GRADIENT_NORM).isfinite():
            self._checkpoint.unlink(missing_ok=True)
            raise ModelError(f"training diverged at a rate of {recipe.rate}; try a lower one")
        self._optimiser.step()
        self._optimiser.zero_grad()
        network.load(network.weights)
        self._steps += 1

    def _validate(self, validation: Validation, examples: int, progress: Progress) -> None:
        ids, parts = validation.ids, []
        for start in range(0, len(ids), TEXTS_PER_VALIDATION_ROUND):
            progress("Validating", start, len(ids))
            with torch.no_grad():
                parts.append(self._network.embed(ids[start : start + TEXTS_PER_VALIDATION_ROUND]).cpu())
        progress("Validating", len(ids), len(ids))
        score = validation.score(torch.cat(parts).numpy())
        if all(score > earlier for earlier in self.scores.values()):
            self._best = {name: weight.detach().to("cpu", copy=True) for name, weight in self._network.weights.items()}
        self.scores[examples] = score
        log.info("validation MAP after %d examples: %.4f", examples, score)

    def _save(self) -> None:
        moments = self._optimiser.state_dict()["state"]
        groups: dict[str, Mapping[str, Tensor]] = {
            "weights": self._network.weights,
            "best": self._best,
            "memory": self._memory,
            **{str(number): state for number, state in moments.items()},
        }
        tensors = {f"{group}/{name}": value.detach() for group, held in groups.items() for name, value in held.items()}
        place = json.dumps({"steps": self._steps, "scores": list(self.scores.items())})
        with replacing(self._checkpoint) as partial:
            save_file(tensors, partial, {**self._stamp, "place": place})

    def _restore(self) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        folder = self._checkpoint.parent
        try:
            with safe_open(self._checkpoint, "pt") as file:
                stamp = dict(file.metadata())
                place = json.loads(stamp.pop("place"))
                if stamp != self._stamp:
                    raise InputError(
                        f"{folder} holds an unfinished run with other settings or documents; "
                        "repeat its command to finish it, or delete that folder"
                    )
                for key in file.keys():  # noqa: SIM118  (it is no dict)
                    group, _, name = key.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except SafetensorError as error:
            raise ModelError(f"the checkpoint in {folder} is damaged; delete that folder to start again") from error
        self._network.load(groups.pop("weights"))
        self._best, self._memory = groups.pop("best"), groups.pop("memory", {})
        moments = {int(number): state for number, state in groups.items()}
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})
        self._steps, self.scores = place["steps"], dict(place["scores"])
