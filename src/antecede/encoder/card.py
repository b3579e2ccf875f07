"""Finding a model, on disk or on the hub, and reading how it wants to be used."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from antecede.errors import ModelError, first_line

DEFAULT_MODEL = "ibm-granite/granite-embedding-small-english-r2"
# The commit that the default ranker was trained on, so that a new upload cannot change results.
DEFAULT_REVISION = "2ab6fa8ea2d674564defd37171ae19079b864b33"
# Attention needs memory in the square of the length: about 200 MB a core at this limit.
MAX_TOKENS = 2048

# Beside the weights of a model that Antecede has tuned.
RECORD_FILE, RECORD_FORMAT = "antecede.json", 1

NEEDED_FILES = ["*.json", "vocab.txt", "model*.safetensors", "*_Dense/model.safetensors"]
POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
}


@dataclass(frozen=True)
class ModelCard:
    """A model's files. `revision` is its hub commit, or a digest of a folder's content."""

    name: str
    revision: str
    folder: Path

    def settings(self, file: str) -> Any:
        """One of the model's JSON files; empty if it has none of that name."""
        path = self.folder / file
        try:
            return json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError as error:
            raise ModelError(f"{file} of model {self.name} is not JSON: {error}") from error

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(self.settings("config.json"))

    @cached_property
    def record(self) -> dict[str, Any]:
        """How the model was tuned; empty unless Antecede did it."""
        record = dict(self.settings(RECORD_FILE))
        if record and record.get("antecede_format") != RECORD_FORMAT:
            raise ModelError(f"{RECORD_FILE} of model {self.name} has a format that this Antecede lacks: upgrade it")
        return record

    @cached_property
    def max_tokens(self) -> int:
        wanted = self.settings("sentence_bert_config.json").get("max_seq_length")
        wanted = wanted or self.settings("tokenizer_config.json").get("model_max_length") or MAX_TOKENS
        return int(min(wanted, self.config.get("max_position_embeddings", MAX_TOKENS), MAX_TOKENS))

    @cached_property
    def pooling(self) -> str:
        folders = self._module_folders("Pooling")
        if not folders:
            # A bare checkpoint does not say. The SPECTER family reads the first token; others are averaged.
            return "cls" if "specter" in Path(self.name).name.lower() else "mean"
        settings = self.settings(f"{folders[0]}/config.json")
        modes = settings.get("pooling_mode") or [mode for flag, mode in POOLING_FLAGS.items() if settings.get(flag)]
        pooling = modes if isinstance(modes, str) else "+".join(modes)
        if pooling not in ("cls", "mean", "max", "lasttoken"):
            raise ModelError(f"model {self.name} pools by {pooling!r}; cls, mean, max and lasttoken are supported")
        return pooling

    @property
    def dense_folders(self) -> list[str]:
        return self._module_folders("Dense")

    @cached_property
    def separator(self) -> str:
        """What goes between title and abstract: models trained on citations learned the separator token."""
        if self.record:
            return str(self.record["separator"])
        names = f"{Path(self.name).name} {self.config.get('_name_or_path', '')}".lower()
        return "[SEP]" if any(family in names for family in ("specter", "paecter", "scincl")) else ". "

    def _module_folders(self, kind: str) -> list[str]:
        return [m["path"] for m in self.settings("modules.json") if m["type"].rpartition(".")[2] == kind]


def cache_folder() -> Path:
    return Path(os.environ.get("ANTECEDE_CACHE") or user_cache_path("antecede"))


def received_folder(revision: str) -> Path:
    """Where a model that came with a corpus on a cluster is unpacked."""
    return cache_folder() / "models" / Path(revision).name


def find_model(name: str, revision: str | None = None) -> ModelCard:
    """The model in folder `name`, else the hub's model of that name, downloaded only if it is not cached."""
    named = folder = Path(name).expanduser()
    if revision and not folder.is_dir() and received_folder(revision).is_dir():
        folder = received_folder(revision)
    if folder.is_dir():
        card = ModelCard(str(named.resolve()), _digest(folder), folder)
        if revision not in (None, card.revision):
            raise ModelError(f"the model in {name} has changed since this corpus was encoded with it")
    elif folder.is_absolute() or name.startswith("."):
        advice = "; if it has moved, `antecede switch CORPUS --model FOLDER` points a corpus at it" if revision else ""
        raise ModelError(f"there is no model folder at {name}{advice}")
    else:
        folder = _snapshot(name, revision or (DEFAULT_REVISION if name == DEFAULT_MODEL else None))
        card = ModelCard(name, folder.name, folder)
    architecture = card.config.get("model_type")
    if architecture not in ("bert", "modernbert"):
        found = f"is a {architecture} model" if architecture else "has no config.json with a model_type"
        raise ModelError(f"{name} {found}; BERT and ModernBERT models are supported")
    if not any(folder.glob("model*.safetensors")):
        raise ModelError(f"model {name} has no model.safetensors; save it again with sentence-transformers")
    return card


def _snapshot(name: str, revision: str | None) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, errors, get_cached_repo_tree, snapshot_download

    constants.HF_HUB_DISABLE_TELEMETRY = True  # in case the host program imported the client first

    def fetch(offline: bool) -> Path:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=NEEDED_FILES, local_files_only=offline))
        # Without the list of files, the client takes half a download for the whole, and pooling might be missing.
        get_cached_repo_tree(name, revision=folder.name)
        return folder

    try:
        with suppress(FileNotFoundError, errors.CachedRepoTreeNotFoundError):
            return fetch(offline=True)
        return fetch(offline=False)
    except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
        raise ModelError(
            f"cannot download model {name}; check its name and the connection ({first_line(error)})"
        ) from error


def model_files(folder: Path) -> list[Path]:
    return sorted({*(file for pattern in NEEDED_FILES for file in folder.glob(pattern)), *folder.glob("[0-9]*/*.json")})


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in model_files(folder):
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:40]
