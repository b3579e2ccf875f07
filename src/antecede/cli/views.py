"""Results as a person reads them in a terminal."""

import sys
from collections.abc import Mapping
from typing import Any

import polars as pl
from rich.console import Group
from rich.style import Style
from rich.table import Table
from rich.text import Text

from antecede.cli.terminal import note, printable, show, text
from antecede.ingest.changes import Summary
from antecede.ingest.inputs import Added
from antecede.search.jobs import Report
from antecede.search.timing import IS_LATE

LISTED = 6
TIMING_STYLES = {"prior": "green", "unverified": "yellow", "E": "magenta", "P": "magenta"}


def hits(found: pl.DataFrame) -> None:
    if "query" in found.columns:
        for one in found.with_columns(run=(pl.col("rank") == 1).cum_sum()).partition_by("run"):
            show(text(f"Query {one['query'][0]}", "bold underline"))
            hits(one.drop("query"))
        return
    prior, late = found.filter(~IS_LATE), found.filter(IS_LATE)
    if len(prior):
        show(_hit_table(prior))
    if len(late):
        show("")
        show(
            Text("Published after the cut-off, but may still count (categories E and P)", "bold magenta"),
            _hit_table(late),
        )


def _hit_table(found: pl.DataFrame) -> Table:
    table = Table(box=None, header_style="underline", pad_edge=False, padding=(0, 1, 1, 1), expand=True)
    table.add_column("#", justify="right", style="dim", no_wrap=True)
    table.add_column(
        "Document",
        overflow="fold",
        max_width=36,
        min_width=min(found["id"].str.len_chars().to_numpy().max(), 24),
    )
    table.add_column("Title and reasons", overflow="fold", ratio=1)
    table.add_column("Score", justify="right", no_wrap=True)
    for hit in found.iter_rows(named=True):
        url = printable(hit["url"])
        name = text(hit["id"], "bold cyan")
        if url.startswith(("https://", "http://")):
            name.stylize(Style(link=url))
        when = hit["publication_date"] or hit["year"] or "undated"
        document = [name, text(f"{hit['kind']}, {when}", "dim")]
        if hit["timing"]:
            document.append(text(hit["timing"], TIMING_STYLES[hit["timing"]]))
        about = [text(hit["title"] or "(no title)", "bold")]
        about += [text(_some(hit["organisations"], "; ", 2), "italic")] if hit["organisations"] else []
        about += [text(f"· {reason}") for reason in hit["reasons"]]
        about += [text(f"· same family: {_some(hit['family_members'])}")] if hit["family_members"] else []
        about += [text(url, "dim")] if url else []
        score = "" if hit["score"] is None else f"{hit['score']:.2f}"
        table.add_row(str(hit["rank"]), Group(*document), Group(*about), score)
    return table


def missing(report: Report) -> None:
    if len(report.missing):
        note("The closest documents also cite these, which you don't have:", "bold")
        for name, citers in report.missing.select("id", "cited_by").iter_rows():
            note(f"  {name}  (cited by {_some(citers, most=3)})", "")


def documents(found: pl.DataFrame) -> None:
    for document in found.iter_rows(named=True):
        citations = [
            " ".join([cited["cited"], *(f"({cited[part]})" for part in ("category", "cited_by") if cited[part])])
            for cited in document["citations"]
        ]
        fields(document | {"citations": citations})
        show("")


def fields(record: Mapping[str, Any]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in record.items():
        if value not in (None, []):
            joined = "; ".join(map(str, value)) if isinstance(value, list) else str(value)
            table.add_row(text(name), Group(*map(text, joined.splitlines())))
    show(table)


def added(summary: Summary, info: Mapping[str, Any]) -> None:
    # All of them, before the counts, and plainly: there may be many thousands.
    sys.stderr.writelines(f"rejected: {printable(rejection)}\n" for rejection in summary.rejections)
    sys.stderr.flush()
    passages = f" and {summary.encoded_passages:,} passages" if "passages" in info else ""
    show(
        text(
            f"{summary.added:,} added, {summary.updated:,} updated, {summary.unchanged:,} unchanged, "
            f"{len(summary.rejections):,} rejected; {summary.citations:,} new citations; "
            f"{summary.encoded:,} texts{passages} encoded."
        ),
        text(f"The corpus holds {info['documents']:,} documents, {summary.without_text:,} of them without text."),
    )
    if isinstance(summary, Added) and summary.skipped:
        names = _some([name.rpartition("/")[2] for name in summary.skipped], most=3)
        show(text(f"{len(summary.skipped):,} files or sheets that only accompany the data were skipped: {names}."))
    if isinstance(summary, Added) and summary.other_classes:
        show(text(f"{summary.other_classes:,} documents of other classes, or of none, were left out."))
    if info["awaiting_vectors"]:
        note(
            f"note: {info['awaiting_vectors']:,} documents await their vectors; search works, and add encodes them",
            "yellow",
        )
    if waiting := info.get("awaiting_passages"):
        note(f"note: {waiting:,} claims or descriptions await their passages; add encodes them", "yellow")


def _some(names: list[str], separator: str = ", ", most: int = LISTED) -> str:
    return separator.join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
