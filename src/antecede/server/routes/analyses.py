"""Analyses, as jobs that are started, watched and fetched."""

import json
from typing import Any

import polars as pl
from fastapi import APIRouter, Response
from starlette.responses import HTMLResponse

from antecede.server import job_shapes, replies, shapes
from antecede.server.jobs import ABOUT, REPORT, Job
from antecede.server.service import Visiting

router = APIRouter(tags=["Jobs"])

# A report brings its own policy. Here it also gets no origin, so that nothing in it can act as the user.
REPORT_POLICY = "sandbox allow-scripts allow-popups allow-popups-to-escape-sandbox allow-modals; frame-ancestors 'self'"


def _starter(kind: str, shape: type[shapes.OnCorpora]) -> None:
    async def start(asked: Any, visit: Visiting) -> dict[str, Any]:
        places = visit.service.shelf.places(visit.user, asked.corpora)
        job = Job(visit.user, kind, asked.corpora)
        visit.service.jobs.start(job, {"task": "analysis", "kind": kind, "places": places, "options": asked.given()})
        return job.described()

    start.__annotations__["asked"] = shape
    router.post(f"/jobs/{kind}", name=kind, description=shape.__doc__, response_model=replies.Job, status_code=202)(
        start
    )


for _kind, _shape in job_shapes.JOBS.items():
    _starter(_kind, _shape)


@router.get("/jobs", response_model=list[replies.Job])
async def jobs(visit: Visiting) -> list[dict[str, Any]]:
    """Your jobs, oldest first."""
    return [job.described() for job in visit.service.jobs.of(visit.user)]


@router.get("/results/{id}", response_model=replies.Job)
async def job(id: shapes.Id, visit: Visiting) -> dict[str, Any]:
    """A job's state and progress, and the names of its tables."""
    return visit.service.jobs.find(visit.user, id).described()


@router.get("/results/{id}/report", response_class=HTMLResponse)
async def report(id: shapes.Id, visit: Visiting) -> Response:
    """One HTML file that opens offline."""
    page = visit.service.jobs.find(visit.user, id).part(REPORT)
    return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})


@router.get("/results/{id}/tables/{name}", response_class=Response)
async def table(id: shapes.Id, name: shapes.Id, visit: Visiting, format: shapes.TableFormat = "json") -> Response:
    """One of a job's tables, as a file."""
    done = visit.service.jobs.find(visit.user, id)
    packed, about = done.table(name), json.loads(done.part(ABOUT))
    return await visit.service.bulk.run(
        visit.user, lambda: replies.as_table(name, format, pl.read_parquet(packed), about)
    )


@router.delete("/results/{id}", status_code=204)
async def cancel(id: shapes.Id, visit: Visiting) -> None:
    """Stop a job, or forget its results."""
    visit.service.jobs.drop(visit.service.jobs.find(visit.user, id))
