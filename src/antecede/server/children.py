"""Running an upload or an analysis in a child process.

There it yields the processor to searches, can be stopped, and gives all its memory back.
"""

import asyncio
import json
import logging
import os
import sys
from asyncio.subprocess import Process
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

log = logging.getLogger(__name__)

LINE_BYTES = 2**24


@dataclass
class Outcome:
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    parts: dict[str, bytes] = field(default_factory=dict)


class Spare:
    """A child that has done its imports, which take longer than most charts, and waits for the next order."""

    def __init__(self) -> None:
        self._child: Process | None = None

    def take(self) -> Process | None:
        child, self._child = self._child, None
        return child if child and child.returncode is None else None

    async def renew(self) -> None:
        if self._child is None:
            self._child, other = await _started(), self._child
            await _end(other)  # two jobs may have ended at once

    async def stop(self) -> None:
        await _end(self.take())


async def _started() -> Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "antecede.server.worker"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        # Ctrl-C is for the server to answer. With a new session, Linux would give the child an equal share of the CPU.
        process_group=0,
        limit=LINE_BYTES,
    )


async def _end(child: Process | None) -> None:
    if child:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()


async def in_child(
    order: dict[str, Any], progress: Callable[[dict[str, Any]], None], spare: Process | None = None
) -> Outcome:
    """The order goes through a pipe, so a draft is neither on a command line nor on disk."""
    child = spare or await _started()
    assert child.stdin and child.stdout
    parts = {}
    try:
        child.stdin.write(json.dumps(order).encode() + b"\n")
        while (line := await child.stdout.readline()).endswith(b"\n"):
            match json.loads(line):
                case {"progress": dict(step)}:
                    progress(step)
                case {"part": str(name), "size": int(size)}:
                    with suppress(asyncio.IncompleteReadError):
                        parts[name] = await child.stdout.readexactly(size)
                case {"log": str(place)}:
                    log.error("%s", place)
                case {"error": error, "notes": list(notes)}:
                    return Outcome(error, notes, {} if error else parts)
        return Outcome("the work stopped early: memory may have run out")
    finally:
        await _end(child)
