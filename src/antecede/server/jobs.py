"""Analyses that take longer than a request. They and their results are held only in memory."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from antecede.server import limits
from antecede.server.children import Outcome, Spare, in_child
from antecede.server.lanes import busy
from antecede.server.refusals import RefusalError, refusal_for

REPORT, ABOUT = "report.html", "about.json"
MAX_KEPT = 10_000


@dataclass
class Job:
    user: str
    kind: str
    corpora: list[str]
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    progress: dict[str, Any] | None = None
    outcome: Outcome | None = None

    def described(self) -> dict[str, Any]:
        outcome = self.outcome or Outcome()
        unfinished = "waiting" if self.progress is None else "running"
        return {
            "id": self.id,
            "kind": self.kind,
            "state": unfinished if self.outcome is None else "failed" if outcome.error else "done",
            "progress": None if self.outcome else self.progress or None,
            "error": outcome.error,
            "notes": outcome.notes,
            "report": REPORT in outcome.parts,
            "tables": [name for name in outcome.parts if name not in (REPORT, ABOUT)],
        }

    def part(self, name: str) -> bytes:
        if self.outcome is None or self.outcome.error:
            raise RefusalError(
                409, f"the job failed: {self.outcome.error}" if self.outcome else "the job is not done yet"
            )
        if name not in self.outcome.parts:
            raise RefusalError(404, "the job has no such result")
        return self.outcome.parts[name]

    def table(self, name: str) -> bytes:
        """As Parquet."""
        return self.part("" if name in (REPORT, ABOUT) else name)

    @property
    def size(self) -> int:
        return sum(map(len, self.outcome.parts.values())) if self.outcome else 0


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, tuple[Job, asyncio.Task[None]]] = {}
        self._turns = asyncio.Semaphore(max(2, limits.CORES // 2))
        self._spare = Spare()

    def waiting(self) -> int:
        return sum(job.outcome is None for job, _ in list(self._jobs.values()))

    def of(self, user: str) -> list[Job]:
        return [job for job, _ in self._jobs.values() if job.user == user]

    def find(self, user: str, id: str) -> Job:
        if id not in self._jobs or self._jobs[id][0].user != user:
            raise RefusalError(404, "you have no such job; results are kept for an hour")
        return self._jobs[id][0]

    def start(self, job: Job, order: dict[str, Any]) -> None:
        if sum(own.outcome is None for own in self.of(job.user)) >= limits.JOBS_A_USER:
            raise RefusalError(429, f"a user may have {limits.JOBS_A_USER} jobs under way", 10)
        if self.waiting() >= limits.JOBS_WAITING:
            raise busy()
        self._jobs[job.id] = job, asyncio.create_task(self._live(job, order))

    def drop(self, job: Job) -> None:
        self._jobs.pop(job.id)[1].cancel()

    async def stop(self) -> None:
        tasks = [task for _, task in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._spare.stop()

    async def _live(self, job: Job, order: dict[str, Any]) -> None:
        try:
            async with self._turns, asyncio.timeout(limits.JOB_SECONDS):
                job.progress = {}
                job.outcome = await in_child(order, job.progress.update, self._spare.take())
        except TimeoutError:
            job.outcome = Outcome(f"a job may take {limits.JOB_SECONDS // 60} minutes; narrow it with filters")
        except Exception as error:
            job.outcome = Outcome(str(refusal_for(error)))
        order.clear()  # it may hold a draft
        self._make_room(job)
        with suppress(OSError):  # the next job will start its own, or say why it cannot
            await self._spare.renew()
        await asyncio.sleep(limits.RESULT_SECONDS)
        self.drop(job)

    def _make_room(self, newest: Job) -> None:
        finished = [job for job, _ in self._jobs.values() if job.outcome and job is not newest]
        size = newest.size + sum(job.size for job in finished)
        for place, oldest in enumerate(finished):
            if size > limits.ALL_RESULTS_BYTES or len(finished) - place > MAX_KEPT:
                size -= oldest.size
                self.drop(oldest)
