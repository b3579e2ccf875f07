"""The model folder, which appears whole or not at all, and the place beside it where it is made."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from antecede.encoder.card import RECORD_FILE, ModelCard
from antecede.errors import InputError, ModelError, first_line
from antecede.files import sync

CARD = """---
library_name: sentence-transformers
pipeline_tag: sentence-similarity
---

# {base}, tuned on citations

Made by Antecede. It is used like its base model, under whose licence it falls. Give it a title and an abstract joined
by `{separator}`. `{record}` has the settings, the size and latest date of the training data, and the validation scores.
"""


def finished(output: Path, fingerprint: str) -> dict[str, Any] | None:
    """The record of this very job, if it is done. Nothing else is overwritten: a corpus may be using it."""
    with _explained(output):
        if not output.exists() or (output.is_dir() and not any(output.iterdir())):
            return None
        record = ModelCard(str(output), "", output).record
    if record.get("fingerprint") != fingerprint:
        raise InputError(f"{output} is in use; name a new or empty folder for the model")
    return record


@contextmanager
def workshop(output: Path) -> Iterator[Path]:
    """A folder for one run at a time, which stays only while it has a checkpoint to go on from."""
    work = output.with_name(f"{output.name}.antecede-training")
    with _explained(output):
        work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(work / "lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"another process is training a model for {output}") from None
        done = False
        try:
            with lock:
                yield work
            done = True
        finally:
            if done or not any(work.glob("checkpoint.*")):
                shutil.rmtree(work, ignore_errors=True)


def publish(work: Path, output: Path, save: Callable[[Path], None], record: Mapping[str, Any]) -> None:
    made = work / "model"
    shutil.rmtree(made, ignore_errors=True)
    save(made)
    (made / RECORD_FILE).write_text(json.dumps(record, indent=1), "utf-8")
    (made / "README.md").write_text(CARD.format(record=RECORD_FILE, **record), "utf-8")
    for file in filter(Path.is_file, made.rglob("*")):
        sync(file)
    with suppress(FileNotFoundError):
        output.rmdir()
    made.rename(output)


@contextmanager
def _explained(output: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError) as error:
        raise ModelError(f"cannot make the model {output}: {first_line(error)}") from error
