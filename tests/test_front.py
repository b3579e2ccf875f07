"""Folders, archives, standard input, and telling formats apart. All records are invented."""

import bz2
import gzip
import io
import itertools
import json
import lzma
import random
import subprocess
import sys
import tarfile
import tempfile
import zipfile

import pytest
from conftest import run
from expected import assert_holds, expected_lines, gathered

from antecede import Document
from antecede.errors import InputError
from antecede.ingest.inputs import Inputs
from antecede.readers import read_documents

TABLE = b"id,title\nA,Pump\nB,Lamp\n"
PATENT = """<?xml version="1.0"?><us-patent-grant><us-bibliographic-data-grant><publication-reference><document-id>
<country>US</country><doc-number>{}</doc-number><kind>B2</kind></document-id></publication-reference>
<invention-title>Pump</invention-title></us-bibliographic-data-grant></us-patent-grant>"""


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def read(path, content):
    path.write_bytes(content)
    documents, _, rejections = gathered(read_documents(path))
    return documents, rejections


def long_table(prefix):
    noise = random.Random(prefix)
    return ("id,title\n" + "".join(f"{prefix}{n},{noise.getrandbits(128):032x} end\n" for n in range(3000))).encode()


@pytest.mark.parametrize(
    "content",
    [
        *(pack(TABLE) for pack in (gzip.compress, bz2.compress, lzma.compress)),
        zipped({"a/b.zip": zipped({"c": gzip.compress(TABLE)})}, zipfile.ZIP_STORED),
        zipped({"a.dtd": "<!ELEMENT a ANY>", "a": TABLE}, zipfile.ZIP_BZIP2),
        gzip.compress(tarred({"./a.png": b"x" * 70_000, "./a": TABLE})),
        tarred({"a": TABLE}),
    ],
    ids=["gz", "bz2", "xz", "nested", "bzip2 zip", "tar.gz", "tar"],
)
def test_archives_are_told_by_content(tmp_path, content):
    documents, rejections = read(tmp_path / "download", content)
    assert ([row["id"] for row in documents], rejections) == (["A", "B"], [])


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_no_member_is_written_under_its_own_name(tmp_path, monkeypatch, pack):
    (scratch := tmp_path / "deep" / "scratch").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    documents, _ = read(tmp_path / "a", pack({"../../up.csv": TABLE, str(tmp_path / "absolute.csv"): TABLE}))
    assert len(documents) == 4
    assert set(tmp_path.rglob("*")) == {tmp_path / "a", scratch.parent, scratch}


@pytest.mark.parametrize(
    "pack",
    [
        zipped,
        tarred,
        lambda members: gzip.compress(tarred(members)),
        lambda members: gzip.compress(b"".join(members.values())),
        lambda members: zipped({name: zipped({name: data}) for name, data in members.items()}, zipfile.ZIP_STORED),
    ],
)
def test_a_cut_archive_gives_what_is_whole(tmp_path, pack):
    content = pack({"a.csv": long_table("a"), "b.csv": long_table("b")})
    documents, rejections = read(tmp_path / "cut", content[: int(len(content) * 0.7)])
    assert 3000 <= len(documents) < 6000
    assert all(row["title"].endswith(" end") for row in documents)
    assert rejections and all("cut short" in rejection.cause for rejection in rejections)


def test_a_tar_cut_between_members_is_noticed(tmp_path):
    documents, [rejection] = read(tmp_path / "cut", tarred({"a": TABLE, "b": TABLE})[:1024])
    assert len(documents) == 2 and "cut short" in rejection.cause


def test_a_damaged_member_costs_only_itself(tmp_path):
    members = {"a.csv": b"id,title\nC,Valve\n", "in/b.csv": TABLE + b",no id\n"}
    documents, rejections = read(tmp_path / "a.zip", zipped(members, zipfile.ZIP_STORED).replace(b"Valve", b"Vulve"))
    assert [row["id"] for row in documents] == ["A", "B"]
    assert [(r.source, r.record) for r in rejections] == [
        (f"{tmp_path}/a.zip/in/b.csv", "line 4"),
        (f"{tmp_path}/a.zip/a.csv", "the file"),
    ]


CAPPED = """
import resource, sys
from antecede.errors import InputError
from antecede.readers import read_documents
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_FSIZE, (2 * 10**8,) * 2)
for path in sys.argv[1:]:
    try:
        print([str(rejection) for batch in read_documents(path) for rejection in batch.rejections])
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
def test_archives_past_the_limits_are_refused_under_a_cap(tmp_path):
    zeros, deep = bytes(20_000_000), TABLE
    for _ in range(40):
        deep = zipped({"a.zip": deep})
    wide = zipped({f"{n}.png": zeros for n in range(7)})
    contents = {
        "gz": gzip.compress(zeros) * 500,
        "bz2": bz2.compress(zeros) * 5000,
        "wide": zipped({f"{n}.zip": wide for n in range(50)}),
        "cut": wide[:-30],
        "many": zipped({f"{n}.zip": zipped({f"{m}.png": "" for m in range(3000)}) for n in range(1)}),
        "deep": deep,
    }
    contents["many"] = gzip.compress(zipped(dict.fromkeys(map(str, range(200)), contents["many"]), zipfile.ZIP_STORED))
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", CAPPED, *(str(tmp_path / name) for name in contents)]
    *expanding, nested = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout.splitlines()
    assert ["limit of 200 times its size" in line for line in expanding] == [True] * 5
    assert "deeper than the limit of 5" in nested


def test_what_accompanies_data_is_skipped_and_counted(cli, tmp_path):
    files = {
        "README.txt": "About this download.",
        "index.xml": "<?xml version='1.0'?><docdb-package-index/>",
        "index.csv": "id,title\nA,Pump\n",
        "DTDS/a.dtd": "<!ELEMENT a ANY>",
        "US9000000.xml": PATENT.format(9000000),
        "US9000000.pdf": "%PDF-",
        "drafts/valve.md": "# Valve\n\nIt closes.\n",
        ".git/config": "hidden",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "more.zip").write_bytes(
        zipped({"a.TIF": "", "a.md5": "", "__MACOSX/b": "", "b": PATENT.format(9000001)})
    )
    for counts in ("4 added, 0 updated, 0 unchanged", "0 added, 0 updated, 4 unchanged"):
        done = cli("add", tmp_path / "corpus", tmp_path, "--defer-vectors")
        assert done.returncode == 0 and counts in done.stdout and "6 files or sheets" in done.stdout


@pytest.mark.parametrize(
    ("text", "is_draft"),
    [
        ("A pump, which moves water.\nIt has a rotor, and a seal.\nIt is red, too.\n", True),
        ("Claims\n1.\tA pump;\n2.\tThe pump of claim 1;\n3.\tA valve;\n[0001]\tText\n", True),
        ("# Pump\n\n| id | title |\n| - | - |\n| 1 | rotor |\n", True),
        ("Title\nA pump\nAbstract\nIt moves 1,000 litres.\n", True),
        ("US1,Pump,2019\nUS2,Lamp,2020\n", False),
        ("Nr;Name\n1;Eine Pumpe; rot\n2;Lampe\n", False),
        ("1\tA pump that moves water.\n2\tA lamp.\n", False),
        ("Ref, Name\n1, Pump\n2, Lamp\n", False),
    ],
)
def test_a_table_without_a_usable_header_is_no_draft(tmp_path, text, is_draft):
    if is_draft:
        assert read(tmp_path / "a.txt", text.encode())[0][0]["kind"] == "other"
    else:
        with pytest.raises(InputError, match="no id column"):
            read(tmp_path / "a.txt", text.encode())


def test_small_files_make_one_batch_whatever_their_own_columns(tmp_path):
    values = [1, 2.5, "x", ["y"], None]
    for n in range(300):
        record = {"id": f"D{n}", "title": "t", "mixed": values[n % 5], "number": values[n % 2], f"own{n % 3}": True}
        (tmp_path / f"{n:03}.json").write_text(json.dumps(record))
    (tmp_path / "x.xml").write_text(PATENT.format(9000000))
    [batch] = Inputs(None, None).batches([tmp_path], None)
    assert len(batch.documents) == 301
    assert batch.documents.select("mixed", "number", "own0")[2:5].rows() == [
        ("x", 1.0, None),
        ('["y"]', 2.5, True),
        (None, 1.0, None),
    ]


def test_standard_input_and_every_rejection(corpus):
    content = gzip.compress(TABLE + b",no id\n" * 2000)
    done = run("add", corpus.name, "-", "--defer-vectors", input=content.decode("latin-1"), encoding="latin-1")
    assert done.returncode == 1 and "2 added" in done.stdout and "2,000 rejected" in done.stdout
    assert done.stderr.count("rejected: standard input, line ") == 2000


def test_a_class_restricts_every_source(corpus, tmp_path):
    (tmp_path / "t.csv").write_text("id,title,cpc,citations\nA,t,C12N 9/22,X\nB,t,C12P7/06,Y\nC,t,,Z\n")
    sources = tmp_path / "t.csv", Document("D", "t", classifications=["A01B1/00"]), Document("E", "t")
    summary = corpus.add(*sources, classification=["C12N", "A01"], defer_vectors=True)
    assert (summary.added, summary.citations, summary.other_classes) == (2, 1, 3)
    assert len(corpus.show("A", "D")) == 2


def test_every_expected_line_holds_with_no_format_named(shared):
    for file, lines in itertools.groupby(expected_lines(shared), lambda line: line["file"]):
        batches = list(read_documents(shared / "formats" / file))
        for line in lines:
            assert_holds(line, batches)
