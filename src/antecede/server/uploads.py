"""Users' own corpora, and the files that wait to be added to them."""

import asyncio
import json
import re
import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

from antecede import files
from antecede.encoder import remembered
from antecede.errors import AntecedeError, InputError
from antecede.server import limits
from antecede.server.children import in_child
from antecede.server.refusals import RefusalError, refusal_for
from antecede.server.state import State
from antecede.store import store_at

NAME_BYTES = 200


@dataclass(frozen=True)
class Sent:
    name: str
    content: BinaryIO
    citations: bool


class Uploads:
    """A folder is named by a random id, never by a caller. Its files are on disk before an upload is accepted."""

    def __init__(self, state: State, served: str) -> None:
        self._state, self._served, self._folder = state, served, state.folder / "uploads"
        self._turn = asyncio.Lock()
        self._running: dict[str, tuple[str, asyncio.Task[None]]] = {}
        self._progress: dict[str, dict[str, Any]] = {}

    def waiting(self) -> int:
        return len(self._running)

    def names(self, user: str) -> list[str]:
        return [row["name"] for row in self._state.rows("SELECT name FROM corpora WHERE user = ? ORDER BY name", user)]

    def location(self, user: str, name: str) -> Path:
        return self._folder / self._id(user, name) / "corpus"

    def history(self, user: str, name: str) -> list[dict[str, Any]]:
        rows = self._state.rows("SELECT * FROM uploads WHERE corpus = ? ORDER BY rowid", self._id(user, name))
        return [
            {
                "files": [file for file, _ in json.loads(row["files"])],
                "state": "running" if row["id"] in self._progress else "waiting",
                "progress": self._progress.get(row["id"]) or None,
                **json.loads(row["outcome"] or "{}"),
            }
            for row in rows
        ]

    async def accept(self, user: str, name: str, sent: Sequence[Sent]) -> None:
        self._start(*await asyncio.to_thread(self._keep, user, name, sent))

    async def delete(self, user: str, name: str) -> None:
        corpus = self._id(user, name)
        await asyncio.to_thread(_forget_passages, self.location(user, name))  # first, so that no crash skips it
        with self._state.changing() as database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("DELETE FROM corpora WHERE id = ?", (corpus,))
            database.execute("DELETE FROM uploads WHERE corpus = ?", (corpus,))
        await self.stop(corpus)
        await asyncio.to_thread(shutil.rmtree, self._folder / corpus, ignore_errors=True)

    def resume(self) -> None:
        """Go on with what an earlier server accepted, and clear away what it was deleting or had not accepted."""
        waiting = self._state.rows("SELECT * FROM uploads WHERE outcome IS NULL ORDER BY rowid")
        wanted = {"corpus", *(row["id"] for row in (*waiting, *self._state.rows("SELECT id FROM corpora")))}
        for folder in [*self._folder.glob("*"), *self._folder.glob("*/*")]:
            if folder.name not in wanted:
                shutil.rmtree(folder, ignore_errors=True)
        for row in waiting:
            self._start(row["corpus"], row["id"], json.loads(row["files"]))

    async def stop(self, only: str | None = None) -> None:
        tasks = [task for corpus, task in self._running.values() if only in (None, corpus)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _id(self, user: str, name: str) -> str:
        for row in self._state.rows("SELECT id FROM corpora WHERE user = ? AND name = ?", user, name):
            return str(row["id"])
        raise RefusalError(404, f"you have no corpus named {name!r}")

    def _keep(self, user: str, name: str, sent: Sequence[Sent]) -> tuple[str, str, list[tuple[str, bool]]]:
        listed = [(plain_name(file.name), file.citations) for file in sent]
        if len({file.casefold() for file, _ in listed}) < len(listed):
            raise InputError("two of the files have the same name; rename one, or send them in an archive")
        corpus, upload = self._reserve(user, name), secrets.token_hex(8)
        folder = self._folder / corpus / upload
        folder.mkdir(parents=True)
        try:
            for (file, _), source in zip(listed, sent, strict=True):
                with files.replacing(folder / file) as partial, partial.open("wb") as target:
                    shutil.copyfileobj(source.content, target)
            for parent in folder.parents[:3]:
                files.sync_folder(parent)
            with self._state.changing() as database:
                database.execute("INSERT INTO uploads VALUES (?, ?, ?, NULL)", (upload, corpus, json.dumps(listed)))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return corpus, upload, listed

    def _reserve(self, user: str, name: str) -> str:
        with self._state.changing() as database:
            own = dict(database.execute("SELECT name, id FROM corpora WHERE user = ?", (user,)).fetchall())
            query = (
                "SELECT count(*) FROM uploads JOIN corpora ON corpus = corpora.id WHERE user = ? AND outcome IS NULL"
            )
            if database.execute(query, (user,)).fetchone()[0] >= limits.WAITING_UPLOADS:
                raise RefusalError(429, f"a user may have {limits.WAITING_UPLOADS} uploads waiting", 30)
            if name not in own:
                if len(own) >= limits.OWN_CORPORA:
                    raise RefusalError(409, f"a user may have {limits.OWN_CORPORA} corpora; delete one first")
                own[name] = secrets.token_hex(8)
                database.execute("INSERT INTO corpora VALUES (?, ?, ?)", (own[name], user, name))
        return str(own[name])

    def _start(self, corpus: str, upload: str, listed: list[tuple[str, bool]]) -> None:
        task = asyncio.create_task(self._add(corpus, upload, listed))
        self._running[upload] = corpus, task
        task.add_done_callback(lambda _: (self._running.pop(upload), self._progress.pop(upload, None)))

    async def _add(self, corpus: str, upload: str, listed: list[tuple[str, bool]]) -> None:
        folder = self._folder / corpus / upload
        order = {"task": "upload", "served": self._served, "folder": str(folder), "files": listed}
        try:
            async with self._turn:
                outcome = await in_child(order, self._progress.setdefault(upload, {}).update)
            result = {"state": "failed" if outcome.error else "done", "error": outcome.error}
            result |= json.loads(outcome.parts.get("summary", "{}"))
            with self._state.changing() as database:
                query = "UPDATE uploads SET outcome = ? WHERE id = ? AND outcome IS NULL"
                database.execute(query, (json.dumps(result), upload))
        except Exception as error:  # the files stay, and the next server tries again
            refusal_for(error)
        else:
            shutil.rmtree(folder, ignore_errors=True)


def _forget_passages(location: Path) -> None:
    # A corpus that never stored anything, or is damaged, must still be deletable.
    with suppress(AntecedeError), store_at(location).read() as snapshot:
        for some in snapshot.scan(["id"]):
            remembered.forget(some["id"].to_list())


def plain_name(given: str) -> str:
    """What the caller called the file, with nothing in it that could lead out of its folder or hide it."""
    name = re.sub(r'[\x00-\x1f<>:"|?*\\/\ud800-\udfff]', "_", PureWindowsPath(given).name).lstrip(".~- ").rstrip(". ")
    return name.encode()[-NAME_BYTES:].decode(errors="ignore").lstrip(".") or "file"
