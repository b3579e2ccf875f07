"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"


CorpusArgument = Annotated[str, Argument(metavar="CORPUS", help="A folder, or opensearch://host:port/name.")]
Ids = Annotated[list[str], Argument(metavar="ID...", help="Publication numbers, DOIs or other ids, in any spelling.")]
FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the result.")]
_OUTPUT = Option(
    "--output",
    "-o",
    metavar="FILE",
    help="Write to a .parquet, .csv, .tsv, .json, .jsonl, .xlsx or .dta file.",
)
Output = Annotated[Path | None, _OUTPUT]
RequiredOutput = Annotated[Path, _OUTPUT]
ModelOption = Annotated[
    str | None,
    Option(metavar="NAME", help="A BERT or ModernBERT model, by hub name or folder, in place of the default."),
]
PrecisionOption = Annotated[str | None, Option(metavar="int8|fp32", help="int8 is the default, and much faster.")]
DeviceOption = Annotated[str, Option(metavar="auto|cpu|cuda", help="auto encodes a large job on a GPU, if it can.")]
ReportOutput = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write an .html report, or a .parquet, .csv, .xlsx or .dta table."),
]

Values = list[str] | None
