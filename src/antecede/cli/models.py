"""Commands that run, judge and train models."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, echo

from antecede.cli.options import (
    CorpusArgument,
    ModelOption,
    PrecisionOption,
    RequiredOutput,
)
from antecede.cli.terminal import note, opened, watching


class Trainable(StrEnum):
    ranker = "ranker"


def encode(
    file: Annotated[Path, Argument(metavar="FILE", help="A table of id and title/abstract or text.")],
    output: RequiredOutput,
    model: ModelOption = None,
    precision: PrecisionOption = None,
) -> None:
    """Write a vector for each row of a table."""
    from antecede.encoder import Model
    from antecede.encoding import stream_vectors
    from antecede.writers import write_table

    with watching(output) as progress:
        count = write_table(stream_vectors(file, Model.find(model, precision), progress), output)
    note(f"wrote {count:,} vectors to {output}")


def train(corpus: CorpusArgument, what: Annotated[Trainable, Argument(metavar="ranker")]) -> None:
    """Fit the ranker to a corpus's citations.

    It is kept only if it beats the default on later documents that it has not seen.
    """
    from antecede import train_ranker

    with opened(corpus) as source:
        result = train_ranker(source)
    echo(
        f"MAP@100 on {result.held_out:,} held-out documents from {result.cut} on: default {result.default_map:.3f}, "
        f"trained {result.trained_map:.3f} (ahead in {result.confidence:.0%} of bootstrap samples)."
    )
    echo("Search now uses the trained ranker." if result.adopted else "That is no clear win, so nothing has changed.")
