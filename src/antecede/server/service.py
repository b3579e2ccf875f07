"""The parts of one running server, which its routes share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from antecede.corpus import Corpus
from antecede.server import limits, notes
from antecede.server.jobs import Jobs
from antecede.server.lanes import Lane, SearchLane
from antecede.server.metrics import Metrics
from antecede.server.replies import as_json
from antecede.server.shelf import PUBLIC, Shelf
from antecede.server.tokens import Caller, Tokens
from antecede.server.uploads import Uploads
from antecede.server.usage import Usage
from antecede.store import is_cluster


class Service:
    def __init__(self, corpus: str | Path, models: Mapping[str, str | Path]) -> None:
        self.tokens = Tokens(corpus)
        served = str(corpus if is_cluster(corpus) else Path(corpus).expanduser().resolve())
        self.usage, self.metrics, self.jobs = Usage(self.tokens), Metrics(), Jobs()
        self.uploads = Uploads(self.tokens.state, served)
        self.shelf = Shelf(served, self.uploads)
        self.models = {name: Corpus(Corpus.open(folder).store, PUBLIC) for name, folder in models.items()}
        self.quick = SearchLane(max(2, limits.CORES), limits.QUICK_WAITING)
        self.bulk = Lane(max(2, limits.CORES // 2), limits.BULK_WAITING)
        for name in ("quick", "bulk", "uploads", "jobs"):
            self.metrics.waiting.labels(name).set_function(getattr(self, name).waiting)


class Visit:
    """One request's view of the server."""

    def __init__(self, request: Request) -> None:
        self.service: Service = request.app.state.service
        self.caller: Caller = request.state.caller
        self.user = self.caller.user

    def corpus(self, names: list[str]) -> Corpus:
        return self.service.shelf.corpus(self.user, names)

    async def answer(self, work: Callable[[], dict[str, Any]], quick: bool = False) -> Response:
        """Do `work` in a thread, and reply with what it gives and the library's notes."""

        def noted() -> Response:
            with notes.collected() as heard:
                return as_json({**work(), "notes": heard})

        return await (self.service.quick if quick else self.service.bulk).run(self.user, noted)


async def _visit(request: Request) -> Visit:  # FastAPI would send a plain function to a thread
    return Visit(request)


Visiting = Annotated[Visit, Depends(_visit)]
