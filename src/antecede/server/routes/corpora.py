"""Uploading, watching and deleting one's own corpora."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, File, UploadFile

from antecede import browsing
from antecede.errors import InputError
from antecede.server import replies, shapes
from antecede.server.refusals import RefusalError
from antecede.server.service import Visit, Visiting
from antecede.server.shelf import PUBLIC, RESERVED
from antecede.server.uploads import Sent

router = APIRouter(tags=["Corpora"])


@router.get("/corpora", response_model=replies.Shelf)
async def corpora(visit: Visiting) -> dict[str, Any]:
    """Who you are, the public corpus, and your own."""
    names = [PUBLIC, *visit.service.uploads.names(visit.user)]
    listed = await asyncio.to_thread(lambda: [_described(visit, name) for name in names])
    return {"user": visit.user, "scope": visit.caller.scope, "signed_in": bool(visit.caller.token), "corpora": listed}


@router.get("/corpora/{name}", response_model=replies.Shelved)
async def corpus(name: shapes.Name, visit: Visiting) -> dict[str, Any]:
    """Its counts, and each upload's progress, summary and rejected records."""
    return await asyncio.to_thread(_described, visit, name)


@router.post("/corpora/{name}", response_model=replies.Shelved, status_code=202)
async def upload(
    name: shapes.Name,
    visit: Visiting,
    files: Annotated[list[UploadFile], File(default_factory=list, description="Anything that `add` reads.")],
    citations: Annotated[list[UploadFile], File(default_factory=list, description="Tables of citing and cited ids.")],
) -> dict[str, Any]:
    """Add files to your corpus of this name, creating it if need be. They are on disk when this answers."""
    if name.lower() in RESERVED:
        raise RefusalError(403, f"{name} names a part of the public corpus; choose another name")
    sent = [Sent(file.filename or "", file.file, file in citations) for file in (*files, *citations)]
    if not sent:
        raise InputError("send at least one file, in the form field `files`")
    await visit.service.uploads.accept(visit.user, name, sent)
    return await asyncio.to_thread(_described, visit, name)


@router.delete("/corpora/{name}", status_code=204)
async def delete(name: shapes.Name, visit: Visiting) -> None:
    """Delete your corpus, with its unfinished uploads and the jobs that read it."""
    service = visit.service
    if name == PUBLIC:
        raise RefusalError(403, "the public corpus cannot be deleted")
    for job in service.jobs.of(visit.user):
        if name in job.corpora:
            service.jobs.drop(job)
    await service.uploads.delete(visit.user, name)
    service.shelf.forget()


def _described(visit: Visit, name: str) -> dict[str, Any]:
    uploads = [] if name == PUBLIC else visit.service.uploads.history(visit.user, name)
    try:
        held = visit.corpus([name])
    except RefusalError:  # its first upload has stored nothing yet
        return {"name": name, "uploads": uploads}
    return {**held.info(), "name": name, "model": browsing.model_of(held).short_name, "uploads": uploads}
