"""A model that is a folder on one machine travels with its corpus, so that every server can encode queries."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from antecede.encoder.card import find_model, model_files, received_folder
from antecede.store.protocol import Snapshot

PREFIX = "encoder-"


def blob_name(settings: Mapping[str, Any]) -> str | None:
    model = settings.get("model")
    return PREFIX + model["revision"] if model and Path(model["name"]).is_absolute() else None


def packed(settings: Mapping[str, Any]) -> bytes:
    folder, content = find_model(settings["model"]["name"], settings["model"]["revision"]).folder, io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for file in model_files(folder):
            archive.write(file, file.relative_to(folder))
    return content.getvalue()


def receive(snapshot: Snapshot) -> None:
    name, model = blob_name(snapshot.settings), snapshot.settings["model"]
    if (
        name is None
        or name not in snapshot.blobs
        or Path(model["name"]).is_dir()
        or (target := received_folder(model["revision"])).exists()
    ):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(dir=target.parent))
    try:
        zipfile.ZipFile(io.BytesIO(snapshot.blob(name) or b"")).extractall(partial)
        with suppress(OSError):  # another process was quicker
            partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
