"""Commands that fill, inspect and empty a corpus."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from antecede.cli.options import (
    CorpusArgument,
    DeviceOption,
    Format,
    FormatOption,
    Ids,
    ModelOption,
    Output,
    PrecisionOption,
    RequiredOutput,
)
from antecede.cli.terminal import emit, note, opened, printable
from antecede.errors import CorpusError, InputError

FAULTS_SHOWN = 50


def add(
    corpus: CorpusArgument,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files, folders, archives, or - for standard input.")
    ] = None,
    citations: Annotated[list[Path] | None, Option(metavar="FILE", help="A table of citing and cited ids.")] = None,
    column: Annotated[list[str] | None, Option(metavar="abstract=Summary", help="Which header holds a column.")] = None,
    classification: Annotated[
        list[str] | None, Option("--class", metavar="C12N", help="Keep only this class and its subgroups.")
    ] = None,
    model: ModelOption = None,
    precision: PrecisionOption = None,
    defer_vectors: Annotated[bool, Option("--defer-vectors", help="Stop once the text is searchable.")] = False,
    passages: Annotated[
        bool, Option("--passages", help="Also encode claims and descriptions by passage, from now on.")
    ] = False,
    device: DeviceOption = "auto",
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Read and encode on this Ray cluster.")] = None,
) -> None:
    """Add documents, creating the corpus if need be. Each file's content tells its format.

    Text and citations are stored first, then whatever lacks a vector is encoded. With no PATH, finish an earlier add.
    """
    from antecede.cli import views

    options: dict[str, Any] = {"model": model, "precision": precision, "defer_vectors": defer_vectors}
    options |= {"columns": _columns(column or []), "classification": classification, "passages": passages}
    options |= {"device": device, "ray": ray}
    with opened(corpus, create=True) as target:
        summary = target.add(*(paths or ()), citations=citations, **options)
    views.added(summary, target.info())
    if summary.rejections:
        raise InputError(f"{len(summary.rejections):,} of the records or files were rejected; all others are stored")


def _columns(pairs: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        name, sign, header = pair.partition("=")
        if not sign:
            raise InputError(f"--column takes NAME=HEADER, such as abstract=Summary, not {pair!r}")
        if columns.setdefault(name, header) != header:
            raise InputError(f"--column gives {name!r} twice")
    return columns


def show(corpus: CorpusArgument, ids: Ids, format: FormatOption = Format.table, output: Output = None) -> None:
    """Print documents with their citations."""
    from antecede.cli import views

    with opened(corpus, output) as source:
        emit([source.show(*ids)], format, output, views.documents)


def info(corpus: CorpusArgument, format: FormatOption = Format.table, output: Output = None) -> None:
    """Count what a corpus holds, and name its model."""
    import polars as pl

    from antecede.cli import views

    with opened(corpus, output) as source:
        facts = source.info()
    if format is Format.json and not output:
        echo(json.dumps(facts, indent=2))
    else:
        emit([pl.DataFrame([facts])], format, output, lambda _: views.fields(facts))


def remove(corpus: CorpusArgument, ids: Ids) -> None:
    """Delete documents and the citations they make."""
    with opened(corpus) as target:
        for name in target.remove(*ids):
            echo(f"removed {printable(name)}")


def export(
    corpus: CorpusArgument,
    output: RequiredOutput,
    vectors: Annotated[bool, Option("--vectors", help="Add a vector column.")] = False,
    citations: Annotated[Path | None, Option(metavar="FILE", help="Write citations here, not in a column.")] = None,
) -> None:
    """Write every document to a table that add takes back."""
    with opened(corpus) as source:
        count = source.export(output, vectors=vectors, citations=citations)
    note(f"wrote {count:,} documents to {output}")


def copy(
    corpus: CorpusArgument,
    target: Annotated[str, Argument(metavar="TARGET", help="A new folder, or opensearch://host:port/name.")],
) -> None:
    """Copy a corpus with its vectors and trained models. If this is interrupted, the same command goes on."""
    with opened(corpus) as source:
        count = source.copy(target).info()["documents"]
    note(f"copied {count:,} documents to {target}")


def check(corpus: CorpusArgument) -> None:
    """Read the whole corpus and report any damage."""
    with opened(corpus) as source:
        faults = source.check()
    for fault in faults[:FAULTS_SHOWN]:
        echo(printable(fault))
    if faults:
        raise CorpusError(f"{corpus} is damaged: {len(faults):,} faults")
    echo("ok")
