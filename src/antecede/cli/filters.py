"""The options that choose documents, which most commands share."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from antecede.cli.options import Values

FILTERS = {
    "before": Annotated[str | None, Option(metavar="DATE", help="The cut-off: published strictly earlier.")],
    "after": Annotated[str | None, Option(metavar="DATE", help="Published on this day or later.")],
    "kind": Annotated[Values, Option(metavar="patent|paper|other")],
    "office": Annotated[Values, Option(metavar="EP")],
    "classification": Annotated[Values, Option("--class", metavar="G21C", help="A class and its subgroups.")],
    "owner": Annotated[Values, Option(metavar="NAME", help="Words of an owner's name.")],
    "inventor": Annotated[Values, Option(metavar="NAME", help="Words of an inventor's or author's name.")],
    "must": Annotated[Values, Option(metavar="PHRASE", help="A phrase that hits contain; it may end in *.")],
    "without": Annotated[Values, Option(metavar="PHRASE", help="A phrase that hits lack; it may end in *.")],
}


def with_filters[Command: Callable[..., None]](*, but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Show Typer an option for each filter in place of a command's `**filters`."""

    def declare(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        filters = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for name, option in FILTERS.items()
            if name not in but
        )
        command.__signature__ = inspect.Signature([*own, *filters])
        return command

    return declare
