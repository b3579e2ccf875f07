"""Documents a second for every reader, through `read_documents`, on one file of each kind.

Where records can follow each other in one file, a sample is repeated to about 4 MB; a reader does not care
that numbers recur. Any other sample is read again and again, so its figure includes opening a small file.

    python benchmarks/readers.py [FOLDER...] [--megabytes 40]
"""

import argparse
import gzip
import json
import re
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from shared import DATA

from antecede.readers import read_documents

SAMPLES = DATA.parent / "formats" / "samples"
SECONDS = 1.0
END_TO_END = ("bibtex", "ris", "uspto-aps", "uspto-grant-xml", "uspto-application-xml", "uspto-v25")
SENTENCE = "A cooling plate has channels that carry a liquid past each cell of a battery."


def repeated(folder: str, sample: Path, size: int) -> bytes | None:
    """The sample's records over and over, as one valid file."""
    content = gzip.decompress(sample.read_bytes()) if sample.suffix == ".gz" else sample.read_bytes()
    head = tail = b""
    if sample.suffix == ".json":
        content = json.dumps(json.loads(content)).encode()
    elif folder == "pubmed":
        head, content, tail = re.fullmatch(rb"(?s)(.*?)(<PubmedArticle>.*</PubmedArticle>)(.*)", content).groups()
    elif folder in ("lens-csv", "google-patents-csv"):
        head, content = re.fullmatch(rb"(?s)((?:search URL[^\n]*\n)?[^\n]*\n)(.*)", content).groups()
    elif sample.suffix not in (".jsonl", ".gz") and folder not in END_TO_END:
        return None
    return head + (content.rstrip() + b"\n") * (size // len(content) + 1) + tail


def invented(folder: Path, size: int) -> Iterator[tuple[str, Path]]:
    """The formats that have no sample."""
    row = {
        "publication_number": "US-9000000-B2",
        "title_localized": [{"text": "Cooling plate", "language": "en"}],
        "abstract_localized": [{"text": SENTENCE * 10, "language": "en"}],
        "publication_date": "20150407",
        "cpc": [{"code": f"H01M10/{group}"} for group in range(610, 620)],
        "citation": [{"publication_number": f"US-{8000000 + n}-B2", "category": "SEA"} for n in range(20)],
    }
    line = json.dumps(row) + "\n"
    (folder / "bigquery.jsonl").write_text(line * (size // len(line)))
    count = size // 900
    table = pl.DataFrame(
        {"id": [f"US{9000000 + n}B2" for n in range(count)], "title": "Plate", "abstract": SENTENCE * 10}
    )
    table.write_csv(folder / "table.csv")
    table.write_ndjson(folder / "table.jsonl")
    table.write_parquet(folder / "table.parquet")
    table.write_excel(folder / "table.xlsx")
    (folder / "patstat").mkdir()
    keys = pl.DataFrame({"appln_id": range(1, count + 1)})
    for name, columns in {
        "tls201_appln": {"appln_auth": pl.lit("EP"), "appln_nr": "appln_id", "appln_filing_date": pl.lit("2010-01-04")},
        "tls202_appln_title": {"appln_title_lg": pl.lit("en"), "appln_title": pl.lit("Plate")},
        "tls203_appln_abstr": {"appln_abstract_lg": pl.lit("en"), "appln_abstract": pl.lit(SENTENCE * 10)},
        "tls211_pat_publn": {
            "pat_publn_id": "appln_id",
            "publn_auth": pl.lit("EP"),
            "publn_nr": pl.col("appln_id") + 2_000_000,
            "publn_kind": pl.lit("A1"),
            "publn_date": pl.lit("2011-07-06"),
        },
    }.items():
        keys.with_columns(**columns).write_csv(folder / "patstat" / f"{name}_part01.csv")
    drafts(folder, ["Cooling plate", "Abstract", SENTENCE, "Description", *[SENTENCE] * 500, "Claims", "1. A plate."])
    yield from (("invented", path) for path in sorted(folder.iterdir()))


def drafts(folder: Path, lines: list[str]) -> None:
    """About ten pages each."""
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    (folder / "draft.md").write_text("\n\n".join(lines))
    with zipfile.ZipFile(folder / "draft.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        body = "".join(f"<p><r><t>{line}</t></r></p>" for line in lines)
        namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        archive.writestr("word/document.xml", f'<document xmlns="{namespace}"><body>{body}</body></document>')
    writer = PdfWriter()
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Courier")}
    )
    for first in range(0, len(lines), 51):
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        shown = "".join(f"({line}) Tj T* " for line in lines[first : first + 51])
        content.set_data(f"BT /F 10 Tf 14 TL 50 750 Td {shown}ET".encode())
        page.replace_contents(content)
    writer.write(folder / "draft.pdf")


def inputs(scratch: Path, size: int) -> Iterator[tuple[str, Path]]:
    for folder in sorted(SAMPLES.iterdir()):
        if folder.name == "patentsview":
            yield folder.name, folder
        elif folder.name != "service-errors":
            largest = {sample.suffix: sample for sample in sorted(folder.iterdir(), key=lambda one: one.stat().st_size)}
            for sample in largest.values():
                if content := repeated(folder.name, sample, size):
                    (sample := scratch / sample.name.removesuffix(".gz")).write_bytes(content)
                yield folder.name, sample
    (scratch / "invented").mkdir()
    yield from invented(scratch / "invented", size)


def measured(path: Path) -> dict[str, float]:
    next(read_documents(path))  # imports
    size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    documents = rounds = 0
    started = time.perf_counter()
    while (seconds := time.perf_counter() - started) < SECONDS:
        for batch in read_documents(path):
            assert not batch.rejections, batch.rejections[0]
            documents += len(batch.documents)
        rounds += 1
    return {
        "documents in it": documents // rounds,
        "documents a second": round(documents / seconds),
        "MB a second": round(size * rounds / seconds / 1e6, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", help="folders of samples, or `invented`")
    parser.add_argument("--megabytes", type=int, default=4)
    options = parser.parse_args()
    if not SAMPLES.is_dir():
        print(f"skipped: the samples are not at {SAMPLES}")
        sys.exit(0)
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            {"format": folder, "file": path.name, **measured(path)}
            for folder, path in inputs(Path(scratch), options.megabytes * 10**6)
            if folder in options.folders or not options.folders
        ]
    print(pl.DataFrame(rows))


if __name__ == "__main__":
    main()
