"""GraphQL over HTTP, as Logic Mill's clients speak it."""

import json
from pathlib import Path
from typing import Any

import graphql
from fastapi import APIRouter, Request, Response

from antecede import browsing
from antecede.search.filters import valid_text
from antecede.server import limits, notes
from antecede.server.access import token_needed
from antecede.server.logic_mill.bounds import root_fields
from antecede.server.logic_mill.indices import MODELS
from antecede.server.logic_mill.resolvers import Resolvers
from antecede.server.refusals import RefusalError, refusal_for
from antecede.server.replies import as_json
from antecede.server.service import Service

router = APIRouter(include_in_schema=False)

_SOURCE = (Path(__file__).parent / "schema.graphql").read_text("utf-8")
SCHEMA = graphql.build_schema(_SOURCE)
# Gives the same replies, but passes a vector through whole: one by one, its numbers take longer than the search.
_QUICK_SCHEMA = graphql.build_schema(
    _SOURCE.replace("[[Float]]", "Floats").replace("[Float]", "Floats") + "scalar Floats"
)
OPEN_FIELDS = {"Version", "IndicesNames", "__typename"}
STRANGERS = ""
SHOWN_ERRORS = 100
MODEL_NOTE = (
    "Logic Mill's model names stand for these models here. Dimensions and score thresholds differ from its own."
)


@router.api_route("/graphql", methods=["GET", "POST"])
@router.api_route("/graphql/", methods=["GET", "POST"])
async def query(request: Request) -> Response:
    service, caller = request.app.state.service, request.state.caller
    body, user = await request.body(), caller.user if caller else None
    if caller is None and len(request.scope["query_string"]) > limits.ANONYMOUS_BODY_BYTES:
        raise token_needed()
    reply: Response = await service.bulk.run(user or STRANGERS, lambda: _answer(service, user, request, body))
    return reply


def _answer(service: Service, user: str | None, request: Request, body: bytes) -> Response:
    try:
        source, variables, operation = _asked(request, body)
        document = graphql.parse(source, max_tokens=limits.GRAPHQL_TOKENS)
        roots = root_fields(document)
        if user is None and roots - OPEN_FIELDS:
            raise token_needed()
        if faults := graphql.validate(SCHEMA, document):
            return _reply({"errors": _shown(faults)}, 400)
    except graphql.GraphQLError as fault:
        return _reply({"errors": _shown([fault])}, 400)
    except RecursionError:
        raise RefusalError(400, "the request is nested too deeply") from None
    schema = SCHEMA if roots & {"__schema", "__type"} else _QUICK_SCHEMA
    with notes.collected() as heard:
        root = Resolvers(service, user)
        result = graphql.execute_sync(schema, document, root, variable_values=variables, operation_name=operation)
    errors = result.errors or []
    if result.data is None:
        return _reply({"errors": _shown(errors)}, 400)
    for error in errors:
        if error.original_error and not isinstance(error.original_error, graphql.GraphQLError):
            refusal = refusal_for(error.original_error)
            if refusal is error.original_error or refusal.status >= 500:
                raise refusal
    reply: dict[str, Any] = {"data": result.data}
    if errors:  # a client stops if the key is there at all
        reply["errors"] = _shown(errors, len(errors))
    if roots - OPEN_FIELDS:
        models = {name: browsing.model_of(service.models.get(name, service.shelf.public)).short_name for name in MODELS}
        reply["extensions"] = {"antecede": {"models": models, "note": MODEL_NOTE, "notes": heard}}
    return _reply(reply, 200)


def _asked(request: Request, body: bytes) -> tuple[str, dict[str, Any], str | None]:
    """Logic Mill's R example posts no body, and puts the query in the URL."""
    try:
        asked = {**request.query_params, **(json.loads(body) if body.strip() else {})}
        variables = asked.get("variables") or {}
        variables = json.loads(variables) if isinstance(variables, str) else variables
        source, operation = asked.get("query"), asked.get("operationName") or None
        if isinstance(source, str) and isinstance(variables, dict) and isinstance(operation, str | None):
            # A lone surrogate would be echoed in an id, and cannot be sent.
            return valid_text(source), json.loads(valid_text(json.dumps(variables, ensure_ascii=False))), operation
    except ValueError, TypeError:
        pass
    raise RefusalError(400, "send a JSON object with a `query`, and perhaps `variables`")


def _shown(errors: list[graphql.GraphQLError], most: int = SHOWN_ERRORS) -> list[dict[str, Any]]:
    """Each is the caller's mistake, and has Apollo's code for one. A fault of the server never gets here."""
    coded = {"extensions": {"code": "BAD_USER_INPUT"}}
    return [{**error.formatted, "message": valid_text(error.message)[:1_000], **coded} for error in errors[:most]]


def _reply(content: dict[str, Any], status: int) -> Response:
    response = as_json(content)
    response.status_code = status
    return response
