"""The serve and token commands."""

import logging
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option, echo

from antecede.cli.options import CorpusArgument, Format, FormatOption, Output, Values
from antecede.cli.terminal import emit, note, watching
from antecede.errors import InputError


class Action(StrEnum):
    create = "create"
    list = "list"
    revoke = "revoke"


def serve(
    corpus: CorpusArgument,
    port: Annotated[int, Option(metavar="N", min=0, max=65_535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Anywhere but loopback, all need a token.")] = "127.0.0.1",
    map_model: Annotated[
        Values, Option(metavar="paecter=CORPUS", help="Answer one of Logic Mill's model names from another corpus.")
    ] = None,
) -> None:
    """Serve the web app, REST and Logic Mill's GraphQL API."""
    from antecede.server import app

    models = {}
    for pair in map_model or ():
        name, _, models[name] = pair.partition("=")
        if not models[name]:
            raise InputError(f"--map-model takes NAME=CORPUS, such as paecter=patents-paecter, not {pair!r}")
    handler, log = logging.StreamHandler(), logging.getLogger("antecede.server")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    app.serve(corpus, host=host, port=port, models=models, started=lambda address: echo(f"Serving at {address}"))


def token(
    corpus: CorpusArgument,
    action: Annotated[Action, Argument(metavar="create|list|revoke")],
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The user. To revoke, also a token or its id.")] = None,
    scope: Annotated[str | None, Option(metavar="read|write|admin", help="write adds uploads to read.")] = None,
    rate: Annotated[int | None, Option(metavar="3000", help="Requests a minute.")] = None,
    format: FormatOption = Format.table,
    output: Output = None,
) -> None:
    """Make, list and revoke the tokens of a served corpus. Once there is one, every request needs one."""
    from antecede.server.tokens import DEFAULT_RATE, Tokens

    if action is not Action.create and (scope, rate) != (None, None):
        raise InputError("--scope and --rate are settings of `token CORPUS create`")
    if action is not Action.list and output:
        raise InputError("--output is a setting of `token CORPUS list`")
    with watching(output):
        tokens = Tokens(corpus)
        if action is Action.create:
            echo(tokens.create(name, (scope or "read").lower(), DEFAULT_RATE if rate is None else rate))
            note("Copy it now: only its digest is stored.")
        elif action is Action.list:
            emit([tokens.list()], format, output, None)
        elif name is None:
            raise InputError("name the user, the token or its id")
        else:
            note(f"Revoked: {tokens.revoke(name)}")
