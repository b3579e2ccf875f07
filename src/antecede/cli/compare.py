"""The compare command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from antecede.cli.options import CorpusArgument, Format, FormatOption, Output, Values
from antecede.cli.terminal import emit, opened


def compare(
    corpus: CorpusArgument,
    pairs: Annotated[
        Path | None, Argument(metavar="[PAIRS]", help="A table whose first two columns are ids; - is standard input.")
    ] = None,
    measure: Annotated[
        Values, Option(metavar="NAME", help="cosine (the default), tfidf, jaccard, coupling and others; it repeats.")
    ] = None,
    percentile: Annotated[
        bool, Option("--percentile", help="Add where each score stands among random pairs, from 0 to 100.")
    ] = False,
    text: Annotated[Values, Option("--text", metavar="TEXT", help="One of two texts to compare.")] = None,
    file: Annotated[list[Path] | None, Option(metavar="DRAFT", help="One of the two texts, from a file.")] = None,
    matrix: Annotated[
        bool, Option("--matrix", help="Compare every id of the table, or of the corpus, with every other.")
    ] = False,
    seed: Annotated[int, Option(metavar="N", help="Chooses the random pairs.")] = 0,
    format: FormatOption = Format.table,
    output: Output = None,
) -> None:
    """Score pairs of documents by any measure of similarity.

    The result is the table with a column for each measure. An unknown id gives a missing value.
    """
    from antecede import readers, writers
    from antecede.analysis import compare as job
    from antecede.analysis.provenance import record_of

    with opened(corpus, output) as source:
        texts = [*map(readers.read_draft, file or ()), *(text or ())] or None
        options: dict[str, Any] = {"measures": measure or "cosine", "percentile": percentile, "seed": seed}
        if matrix:
            with job.streamed_matrix(source, pairs, texts=texts, **options) as (rows, about):
                emit(rows, format, output, None, about)
        else:
            table = job.compare(source, pairs, texts=texts, **options)
            if output:
                writers.check_rows(output, len(table))
            emit([table], format, output, None, record_of(table))
