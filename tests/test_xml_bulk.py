"""Broken, hostile, re-saved and large XML. Records written out here are invented."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from expected import gathered
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from xml_files import article, article_set, batches, exchange, grant, package, read

from antecede.errors import InputError
from antecede.readers.xml import window

BULK = {
    "uspto": (grant, lambda *records: "".join(records)),
    "docdb": (exchange, package),
    "pubmed": (article, article_set),
}
DAMAGE = {
    "stray tag": lambda record: record.replace("A hinge", "A <b>hinge"),
    "bare ampersand": lambda record: record.replace("A hinge", "A & B"),
    "control character": lambda record: record.replace("A hinge", "A\x01"),
    "cut off": lambda record: record[: record.index("A hinge")],
    "no end tag": lambda record: record[: record.rindex("</")],
    "misspelt start": lambda record: re.sub("<(us-patent-grant|exch:exchange-doc|PubmedArticle)", r"\g<0>x", record),
}


def numbers(documents):
    return [re.search(r"\d{7}", document["id"])[0] for document in documents]


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("layout", BULK)
def test_a_broken_record_costs_only_itself_and_is_named(tmp_path, layout, damage, place):
    record, join = BULK[layout]
    all_numbers = ["7000001", "7000002", "7000003"]
    records = list(map(record, all_numbers))
    records[place] = DAMAGE[damage](records[place])
    documents, _, [rejection] = read(tmp_path, join(*records))
    assert rejection.record == f"record {place + 1} (number {all_numbers.pop(place)})"
    assert numbers(documents) == all_numbers


@pytest.mark.parametrize("layout", BULK)
def test_a_file_cut_anywhere_gives_its_whole_records_and_says_so(tmp_path, layout):
    record, join = BULK[layout]
    first = record(7000001)
    whole = join(first, record(7000002)).rstrip()
    for cut in range(whole.index(first) + len(first) + 1, len(whole), 5):
        documents, _, [rejection] = read(tmp_path, whole[:cut])
        assert numbers(documents)[0] == "7000001"
        assert "cut short" in rejection.cause


@pytest.mark.parametrize("file", ["uspto-aps/US03937375.txt", "ep-fulltext/text-analytics-EP0600000.txt"])
def test_a_cut_text_file_says_so(shared, tmp_path, file):
    whole = (shared / "formats" / "samples" / file).read_bytes()
    for lost in (200, 1000, 5000):
        documents, _, [rejection] = read(tmp_path, whole.rstrip() + b"\n" + whole[:-lost], ".txt")
        assert documents
        assert "cut short" in rejection.cause


@given(st.data())
@settings(max_examples=150)
def test_damage_anywhere_never_costs_another_record(tmp_path_factory, data):
    record, join = BULK[data.draw(st.sampled_from(list(BULK)))]
    middle = record(7000002)
    start = data.draw(st.integers(0, len(middle)))
    middle = (
        middle[:start] + data.draw(st.text('<>/&;!?"x ', max_size=3)) + middle[start + data.draw(st.integers(0, 90)) :]
    )
    documents, _, rejections = read(tmp_path_factory.mktemp("damage"), join(record(7000001), middle, record(7000003)))
    assert (numbers(documents[:1]), numbers(documents[-1:])) == (["7000001"], ["7000003"])
    assert len(documents) == 3 or rejections


def test_unknown_xml_is_named_by_its_root(tmp_path):
    with pytest.raises(InputError, match=r"root <rss>.*no known format"):
        read(tmp_path, "<rss><item>News</item></rss>")
    others = '<?xml version="1.0"?><sequence-cwu><a/></sequence-cwu><?xml version="1.0"?><memo><a/></memo>'
    documents, _, [rejection] = read(tmp_path, grant(7000001) + others + grant(7000002))
    assert (len(documents), rejection.cause) == (2, "<memo> is no record of a known format")


def test_records_that_a_user_wrapped_or_commented_out(tmp_path):
    content = f"<all>{grant(7000001)}<!-- {article(7000002)} -->{article(7000003)}</all>"
    documents, _, rejections = read(tmp_path, content)
    assert (numbers(documents), rejections) == (["7000001", "7000003"], [])


def test_tags_are_found_across_the_ends_of_the_buffer(tmp_path, monkeypatch):
    monkeypatch.setattr(window, "_BLOCK", 0)
    monkeypatch.setattr("antecede.readers.xml.splitting._TAG_REACH", 200)
    documents, _, rejections = read(tmp_path, package(*(exchange(7000000 + n, "x" * n) for n in range(1, 1400))))
    assert ([len(document["title"]) for document in documents], rejections) == (list(range(1, 1400)), [])


def test_entities_are_read_without_their_dtd(tmp_path):
    subset = '<!ENTITY a.TIF SYSTEM "a.TIF" NDATA TIF><!ENTITY co "Co &amp; [&x;]>"><!ENTITY x \'&aring;\'>'
    title = "&co; &ldquo;&SACUTE;&agr;&OHgr;&lt;&Ovalhollow; <![CDATA[&aring;]]>"
    [found], _, _ = read(tmp_path, grant(1, title, subset=subset))
    assert found["title"] == "Co & [å]> \u201cŚ\u03b1Ω<\ufffd &aring;"


def test_nothing_outside_the_file_is_opened(tmp_path):
    outside = tmp_path / "outside"
    os.mkfifo(outside)  # opening it would block
    subset = f'<!ENTITY % p SYSTEM "{outside}"> %p; <!ENTITY e SYSTEM "{outside}">'
    include = f'<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{outside}" parse="text"/>'
    content = grant(1, "&e;", subset=subset) + grant(2, include, subset=subset).replace("grant.dtd", str(outside))
    said = capped(tmp_path, content)
    assert "&e; is kept outside the file" in said
    assert "1 documents" in said


CAPPED = """
import re, resource, sys
from pathlib import Path
import antecede.readers.xml.reading as reading
from antecede.errors import InputError
reading.MAX_PROCESSES = 1
list(reading.collected([reading.Rejection("", "", "")]))
held = int(re.search(r"VmData:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (held + 300 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
for path in sys.argv[1:]:
    try:
        [batch] = reading.batches(Path(path), "file")
        print(len(batch.documents), "documents", *batch.rejections)
    except InputError as error:
        print(error)
"""


def capped(folder, *contents):
    paths = []
    for content in contents:
        paths.append(folder / f"{len(paths)}.xml")
        paths[-1].write_text(content)
    return subprocess.check_output([sys.executable, "-c", CAPPED, *paths], text=True, timeout=120)


def test_hostile_records_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    laughs = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    hostile = {
        "limit of 4096 bytes": grant(1, "&e12;", subset=laughs),
        "&b; expands past": grant(1, "&b;", subset='<!ENTITY b "&b;&b;">'),
        "limit of 5 times its size": grant(1, "&e;" * 10**6, subset=f'<!ENTITY e "{"x" * 4000}">'),
        "limit of 256 levels": grant(1, "<b>" * 10**5 + "</b>" * 10**5),
        "limit of 64 MB": grant(1, "x" * 65 * 10**6),
        "limit of 10 MB": grant(1, "x" * 11 * 10**6),
        "limit of 5,000,000 tags": grant(1, "<b/>" * 6 * 10**6),
    }
    said = capped(
        tmp_path, *(record + grant(2) for record in hostile.values()), "<ops:world-patent-data>" + "<a>" * 10**6
    )
    *lines, wrapped = said.splitlines()
    for cause, line in zip(hostile, lines, strict=True):
        assert line.startswith("1 documents file, record 1 (number 1)")
        assert cause in line
    assert "limit of 256 levels" in wrapped


def reindented(text):
    """By another library, which also gives every namespace a prefix."""
    from xml.etree import ElementTree

    root = ElementTree.fromstring(etree.tostring(etree.fromstring(text.encode(), etree.XMLParser(recover=True))))
    return re.sub(r"(?<=\S)\n", "\n\t  ", ElementTree.tostring(root, encoding="unicode")).encode()


SAVED = {
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "latin-1": lambda text: text.replace('"UTF-8"', '"ISO-8859-1"').encode("latin-1", "xmlcharrefreplace"),
    "windows-1252, undeclared": lambda text: text.encode("cp1252", "xmlcharrefreplace"),
    "shift-jis": lambda text: text.replace('"UTF-8"', '"Shift_JIS"').encode("shift_jis", "xmlcharrefreplace"),
    "re-indented": reindented,
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_reads_alike(shared, tmp_path, way):
    for file in ("uspto-grant-xml/US08930553.xml", "ep-fulltext/grant-v1-5-1-B1.xml", "epo-ops-xml/search_biblio.xml"):
        path = shared / "formats" / "samples" / file
        assert read(tmp_path, SAVED[way](path.read_text("utf-8"))) == gathered(batches(path))


# A user's script, with no `__main__` guard.
SCRIPT = """
import os, sys
from pathlib import Path
from antecede.readers.tables import table
from antecede.readers.xml import read_xml, reading
reading.TASK_BYTES, table.DOCUMENT_ROWS = 5000, 20
reading.BYTES_PER_PROCESS = int(sys.argv[2]) or reading.BYTES_PER_PROCESS
children = Path(f"/proc/self/task/{os.getpid()}/children")
for number, batch in enumerate(read_xml(Path(sys.argv[1]), "file")):
    if not number:
        print(children.read_text(), flush=True)
        sys.stdin.read()
    print(*batch.documents["id"], *(rejection.record.split()[1] for rejection in batch.rejections), file=sys.stderr)
print(children.read_text())
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "bulk.xml").write_text("".join(grant(n, "<" if n == 200 else "A") for n in range(1, 401)))

    def start(bytes_per_process):
        command = [sys.executable, tmp_path / "script.py", tmp_path / "bulk.xml", str(bytes_per_process)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, text=True, env=os.environ | {"POLARS_MAX_THREADS": "2"}, **pipes)

    return start


@pytest.mark.parametrize(("bytes_per_process", "workers"), [(1000, 2), (0, 0)])
def test_only_a_large_file_starts_processes_and_order_is_kept(script, bytes_per_process, workers):
    children, found = script(bytes_per_process).communicate("", timeout=120)
    assert [len(line.split()) for line in children.splitlines()] == [workers, 0]
    assert [word for word in found.split() if word != "200"] == [f"US{n}B1" for n in range(1, 401) if n != 200]
    assert "200" in found.split()


def is_running(pid):
    try:
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_no_process_outlives_a_killed_reader(script):
    with script(1000) as parent:
        workers = parent.stdout.readline().split()
        assert len(workers) == 2
        parent.kill()
        assert parent.stderr.read() == ""  # it ends when the workers, which share it, have gone
    for _ in range(100):
        if not any(map(is_running, workers)):
            return
        time.sleep(0.1)
    pytest.fail("a worker is still running")


def test_a_killed_worker_is_an_error_and_no_hang(script):
    with script(1000) as parent:
        os.kill(int(parent.stdout.readline().split()[0]), signal.SIGKILL)
        assert "stopped early" in parent.communicate("", timeout=120)[1]
