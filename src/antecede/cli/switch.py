"""The command that changes a corpus's model."""

from typing import Annotated, Any

from typer import Option, echo

from antecede.cli.options import CorpusArgument, DeviceOption
from antecede.cli.terminal import opened, printable


def switch(
    corpus: CorpusArgument,
    model: Annotated[
        str | None, Option(metavar="NAME", help="A BERT or ModernBERT model, by hub name or folder.")
    ] = None,
    precision: Annotated[str | None, Option(metavar="int8|fp32", help="The corpus's own, unless given.")] = None,
    device: DeviceOption = "auto",
) -> None:
    """Encode a corpus again with another model.

    Searches use the old model until all is encoded. If this is interrupted, the same command goes on from there.
    """
    options: dict[str, Any] = {"precision": precision, "device": device}
    with opened(corpus) as target:
        done = target.switch_model(model, **options)
    chosen = f"{done.model.name} in {done.model.precision}"
    if done.previous.encodes_like(done.model):
        echo(printable(f"{corpus} uses {chosen}. Its vectors are that model's already."))
    else:
        echo(printable(f"{corpus} now uses {chosen}; {done.encoded:,} texts were encoded."))
    if done.dropped:
        echo(f"What was trained on the old vectors has been dropped, so train it again: {', '.join(done.dropped)}.")
