"""Reading a USPTO bulk file, beside lxml parsing it and doing nothing: `python -m benchmarks.bulk_xml [MB]`.

With `--each`, documents a second for every XML and patent text format, on files of that size.
"""

import argparse
import itertools
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "formats" / "samples"

LXML = """
import mmap, sys
from lxml import etree
parser, count, start = etree.XMLParser(resolve_entities=False, collect_ids=False), 0, 0
with open(sys.argv[1], "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
    while start < len(data):
        end = data.find(b"<?xml ", start + 1) % (len(data) + 1)
        count += etree.fromstring(data[start:end], parser).tag == "us-patent-grant"
        start = end
print(count)
"""
READER = """
import sys
from pathlib import Path
from antecede.readers.xml import read_xml
path, count = Path(sys.argv[1]), 0
if len(sys.argv) > 2:
    from importlib import import_module
    from antecede.readers.text import TextFile
    batches = import_module("antecede.readers.patents." + sys.argv[2]).read(TextFile(path, path.name, "utf-8"))
else:
    batches = read_xml(path, path.name)
for batch in batches:
    assert not batch.rejections, batch.rejections[0]
    count += len(batch.documents)
print(count)
"""
# The samples of each format, and the module that reads it if it is not XML.
FORMATS = {
    "USPTO v4 grants": ("uspto-grant-xml/*",),
    "USPTO v4 applications": ("uspto-application-xml/*A1.xml",),
    "USPTO v2.5": ("uspto-v25/*",),
    "USPTO applications 2001-2004": ("uspto-application-xml/*pap15.xml",),
    "APS": ("uspto-aps/*", "aps"),
    "DOCDB": ("epo-docdb/*",),
    "OPS XML": ("epo-ops-xml/*biblio*",),
    "EP full text": ("ep-fulltext/*.xml",),
    "EP text analytics": ("ep-fulltext/*.txt", "ep_text"),
    "WIPO": ("wipo-pct/*",),
    "PubMed": ("pubmed/*",),
}


def write_bulk(path: Path, pattern: str, size: int) -> None:
    """The samples over and over. USPTO v4 documents get new numbers."""
    samples = b"\n".join(sample.read_bytes().strip() for sample in sorted(SAMPLES.glob(pattern))) + b"\n"
    pieces = re.split(rb"(?<=<publication-reference>\n<document-id>\n<country>US</country>\n<doc-number>)\w+", samples)
    numbers = itertools.count(20_000_000)
    with path.open("wb") as stream:
        while stream.tell() < size:
            stream.write(b"".join(piece + b"%d" % next(numbers) for piece in pieces[:-1]) + pieces[-1])


def memory(pid: int) -> int:
    """What a process and its children hold now, in kB, leaving out mapped files."""
    try:
        own = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return (int(own[1]) if own else 0) + sum(memory(int(child)) for child in children)


def measured(script: str, *arguments: object) -> tuple[int, float, float, int]:
    """Documents, seconds, CPU seconds, and the peak of all processes together in MB. Start-up counts."""
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, memory(process.pid))
            time.sleep(0.02)
        count = int(process.stdout.read())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return count, time.perf_counter() - start, sum(after[:2]) - sum(before[:2]), peak // 1024


def report(name: str, count: int, seconds: float, cpu: float, peak: int) -> None:
    print(f"| {name} | {count:,} | {seconds:.1f} | {cpu:.1f} | {count / seconds:,.0f} | {peak:,} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", nargs="?", type=int, default=1000)
    parser.add_argument("--each", action="store_true")
    options = parser.parse_args()
    if not SAMPLES.is_dir():
        print(f"skipped: the samples are not at {SAMPLES}")
        return
    print("| | Documents | Seconds | CPU seconds | Documents a second | MB of memory |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path, size = Path(folder) / "bulk", options.megabytes * 10**6
        if options.each:
            for name, (pattern, *module) in FORMATS.items():
                write_bulk(path, pattern, size)
                report(name, *measured(READER, path, *module))
            return
        write_bulk(path, "uspto-grant-xml/*", size)
        runs = [(measured(LXML, path), measured(READER, path)) for _ in range(3)]
    bare, ours = (min(side, key=lambda run: run[1]) for side in zip(*runs, strict=True))
    assert bare[0] == ours[0]
    report("lxml, parsing only", *bare)
    report("Antecede", *ours)
    print(
        f"\n{ours[1] / bare[1]:.2f} times lxml's time, and {ours[2] / bare[2]:.2f} times its CPU time (best of three)"
    )


if __name__ == "__main__":
    main()
