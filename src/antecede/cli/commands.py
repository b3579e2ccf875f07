"""The commands, in the order in which help lists them."""

from typing import Annotated

import typer

from antecede.cli import (
    chart,
    compare,
    corpus,
    demo,
    encode,
    evaluate,
    flows,
    map,
    neighbours,
    novelty,
    overlap,
    portfolio,
    search,
    serve,
    switch,
    sync,
    train,
    twins,
)

app = typer.Typer(
    name="antecede",
    help="Find what came before an invention, among patents and papers. No draft leaves this machine.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # a traceback must not print variables, which hold drafts
    rich_markup_mode=None,
)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("antecede"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    pass


for command in (
    demo.demo,
    corpus.add,
    sync.sync,
    search.search,
    chart.chart,
    overlap.overlap,
    compare.compare,
    neighbours.neighbours,
    novelty.novelty,
    twins.twins,
    map.map_,
    portfolio.portfolio,
    flows.flows,
    corpus.show,
    corpus.info,
    corpus.remove,
    corpus.export,
    corpus.copy,
    corpus.check,
    switch.switch,
    encode.encode,
    evaluate.evaluate,
    train.train,
    serve.serve,
    serve.token,
):
    app.command(command.__name__.rstrip("_"))(command)
