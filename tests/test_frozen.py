"""A corpus of each released format, made from the invented records, must open whole for ever."""

import json
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from pickletools import genops

import pytest
from freeze import FROZEN, contents
from serving import served

from antecede import AntecedeError, Corpus, Document
from antecede.measures.models import Topics
from antecede.search.ranker import Ranker
from antecede.server.tokens import Tokens
from antecede.store.lance import sealed
from antecede.store.manifest import FORMAT

QUERY = "a pack whose cells sit in a boiling dielectric liquid"


@pytest.fixture(params=range(1, FORMAT + 1))
def frozen(request, tmp_path):
    shutil.unpack_archive(FROZEN / f"format-{request.param}.tar.xz", tmp_path)
    return Corpus.open(tmp_path / "corpus")


def expected(corpus):
    return json.loads(Path(corpus.name).with_name("expected.json").read_text())


def holds(found, wanted):
    """Later versions may add fields."""
    if isinstance(wanted, dict):
        return all(holds(found[name], value) for name, value in wanted.items())
    if isinstance(wanted, list):
        return all(holds(*pair) for pair in zip(found, wanted, strict=True))
    return found == (pytest.approx(wanted, abs=2e-3) if isinstance(wanted, float) else wanted)


def test_it_opens_whole_and_can_be_searched_served_and_changed(frozen):
    wanted, found = expected(frozen), contents(frozen)
    secrets = wanted.pop("secrets")
    assert [part for part in wanted if not holds(found[part], wanted[part])] == []
    assert (len(found["documents"]), len(found["vectors"]), frozen.check()) == (102, 101, [])
    assert "ZZ1000108A1" in frozen.search(QUERY, before="2019", top=5)["id"]
    assert frozen.show("pmid:1")["id"][0] == "doi:10.5555/invented"
    with served(Path(frozen.name)) as server, server.client(secrets["valid"]) as api:
        assert api.post("search", json={"text": "airship", "corpora": ["own"]}).json()["hits"][0]["id"] == "own-1"
        assert api.get("corpora", headers={"Authorization": f"Bearer {secrets['revoked']}"}).status_code == 401
    assert frozen.add(Document("new", "Airship mooring mast")).encoded == 2
    frozen.remove("ZZ1000101A1")
    assert (frozen.search("mooring airships", top=1)["id"][0], frozen.check()) == ("new", [])


def test_a_newer_format_is_refused_and_left_alone(frozen, cli):
    folder = Path(frozen.name)
    with frozen.store.read() as snapshot:
        ranker, topics = snapshot.blob("ranker"), snapshot.blob("topics")
    with pytest.raises(AntecedeError, match="format 9"):
        Ranker.read(ranker.replace(b'"antecede_format": 1', b'"antecede_format": 9'))
    with pytest.raises(AntecedeError, match="format 9"):
        Topics.from_bytes(topics.replace(b'{"format": 1', b'{"format": 9'))
    with closing(sqlite3.connect(folder / "server" / "state.sqlite")) as database:
        database.execute("PRAGMA user_version = 9")
    with pytest.raises(AntecedeError, match=r"format 9.*upgrade"):
        Tokens(folder).exist()
    sealed.write(folder / "corpus.json", {"antecede_format": 9, "anything": "else"})
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for command in (["info"], ["add"], ["check"], ["remove", "ZZ1000101A1"], ["search", "pump"]):
        done = cli(command[0], folder, *command[1:])
        assert (done.returncode, "has format 9" in done.stderr, "upgrade" in done.stderr) == (1, True, True)
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_pickle(content):
    with suppress(ValueError, MemoryError, OverflowError):
        return content[:1] == b"\x80" and [code.name for code, _, _ in genops(content)][-1] == "STOP"
    return False


def test_nothing_stored_is_a_pickle(frozen):
    assert is_pickle(b"\x80\x04N.")
    assert [path for path in Path(frozen.name).rglob("*") if path.is_file() and is_pickle(path.read_bytes())] == []


def test_check_names_any_file_that_is_changed_cut_or_lost(frozen, cli):
    folder, chance = Path(frozen.name), random.Random(0)
    patterns = ("*.json", "blobs/*", "*.lance/data/*", "*.lance/_indices/*/*", "*.lance/_versions/*.manifest")
    files = sorted(path for pattern in patterns for path in folder.glob(pattern))
    assert len(files) > 40
    for path in files:
        whole, name = path.read_bytes(), path.relative_to(folder).as_posix()
        at = chance.choice([at for at, byte in enumerate(whole) if byte not in b" \n"])
        for damaged in (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], whole[:at], None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            try:
                assert name in "".join(Corpus.open(folder).check()) or (name, damaged) == ("checksums.json", None)
            except AntecedeError as error:
                assert name == "corpus.json" and name in str(error)
        path.write_bytes(whole)
    files[0].write_bytes(b"")
    done = cli("check", folder)
    assert (done.returncode, done.stdout) == (1, f"{files[0].relative_to(folder)} is damaged\n")
