"""Progress and notes on standard error, results on standard output."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console, RenderableType
from rich.text import Text

from antecede.cli.options import Format
from antecede.files import is_page
from antecede.progress import Progress

if TYPE_CHECKING:
    import polars as pl

    from antecede import Corpus
    from antecede.analysis.report import Report

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
PREVIEW_ROWS, PREVIEW_COLUMNS = 50, 9
_errors = Console(stderr=True)


def printable(value: object) -> str:
    """Users' text on one line, with nothing in it that a terminal would obey."""
    return _CONTROLS.sub(" ", "" if value is None else str(value))


def text(value: object, style: str = "") -> Text:
    return Text(printable(value), style)


def note(message: str, style: str = "dim") -> None:
    _errors.print(text(message, style), soft_wrap=True)


def show(*parts: RenderableType) -> None:
    # A pipe has no width of its own, and a narrow guess would break ids and links across lines.
    console = Console(width=None if sys.stdout.isatty() else 140)
    for part in parts:
        console.print(part)


def emit(
    frames: Iterable[pl.DataFrame],
    format: Format,
    output: Path | None,
    table: Callable[[pl.DataFrame], None] | None,
    about: Mapping[str, Any] | None = None,
) -> int:
    """Write, print or draw a result, and return its number of rows. A file keeps `about`, the record of its making.

    Without a `table` to draw it, a terminal shows the start of the result.
    """
    from antecede import writers

    if output:
        return writers.write_table(frames, output, about)
    if format is Format.table and not table:
        return _preview(frames)
    if sys.stdout.isatty():
        frames = list(frames)  # a progress bar and results cannot share the screen
    if format is not Format.table or not table:
        return writers.print_table(frames, format.value, sys.stdout.buffer)  # type: ignore[arg-type]
    rows = 0
    for frame in frames:
        table(frame)
        rows += len(frame)
    return rows


def save(report: Report, output: Path, table: str | None = None) -> None:
    report.save(output, table)
    note(f"wrote {output}")


def _preview(frames: Iterable[pl.DataFrame]) -> int:
    from rich.table import Table

    frames = iter(frames)
    first = next(frames)
    corner, rows = first[:PREVIEW_ROWS, :PREVIEW_COLUMNS], len(first) + sum(map(len, frames))
    table = Table(box=None, header_style="underline", pad_edge=False)
    for name, dtype in corner.schema.items():
        table.add_column(text(name), justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in corner.iter_rows():
        table.add_row(*(text(f"{value:.4f}" if isinstance(value, float) else value) for value in row))
    show(table)
    if corner.shape != (rows, first.width):
        note(f"The start of {rows:,} rows and {first.width:,} columns; -o FILE or --format gives them all.")
    return rows


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"note: {record.getMessage()}", "yellow")


@contextmanager
def watching(output: Path | None = None, report: bool = False) -> Iterator[Progress]:
    """Show the library's warnings and progress.

    An `output` that cannot be written fails before any work. With `report` it may be a page as well as a table.
    """
    from rich import progress as bars

    if output:
        from antecede.writers import check_output, check_place

        (check_place if report and is_page(output) else check_output)(output)
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    display = bars.Progress(
        *columns, console=_errors, transient=True, redirect_stdout=False, disable=not _errors.is_terminal
    )
    current: dict[str, bars.TaskID] = {}

    def advance(task: str, done: int, total: int | None) -> None:
        if task not in current or done == total:
            for finished in current.values():
                display.remove_task(finished)
            current.clear()
        if done == total:
            if display.live.is_started:
                display.stop()  # before results are printed below it
            return
        if task not in current:
            current[task] = display.add_task(task, total=total)
            display.start()
        display.update(current[task], completed=done)

    handler, logger = _Notes(logging.WARNING), logging.getLogger("antecede")
    logger.addHandler(handler)
    try:
        yield advance
    finally:
        logger.removeHandler(handler)
        advance("", 0, 0)


@contextmanager
def opened(location: str, output: Path | None = None, create: bool = False, report: bool = False) -> Iterator[Corpus]:
    from antecede import Corpus

    with watching(output, report) as progress:
        yield Corpus.open(location, create=create, progress=progress)
