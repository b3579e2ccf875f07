"""The encode command."""

from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument

from antecede.cli.options import (
    DeviceOption,
    ModelOption,
    PrecisionOption,
    RequiredOutput,
)
from antecede.cli.terminal import note, watching


def encode(
    file: Annotated[Path, Argument(metavar="FILE", help="A table of id and title/abstract or text.")],
    output: RequiredOutput,
    model: ModelOption = None,
    precision: PrecisionOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Write a vector for each row of a table."""
    from antecede.encoder import Model
    from antecede.encoding import stream_vectors
    from antecede.writers import write_table

    with watching(output) as progress:
        count = write_table(stream_vectors(file, Model.find(model, precision), cast(Any, device), progress), output)
    note(f"wrote {count:,} vectors to {output}")
