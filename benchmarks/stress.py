"""Every job under duress, on invented records: `python -m benchmarks.stress [kills|offline|read-only|writers]`.

It needs Linux namespaces and strace. The status is not 0 if anything went wrong.
"""

import logging
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from antecede import AntecedeError, Corpus
from benchmarks import jobs
from benchmarks.speed import COMMAND

ALL = jobs.JOBS | jobs.SMALL_ONLY
KILLS = {
    "demo": 6,
    "add, text only": 10,
    "add 100 more": 14,
    "add --passages": 8,
    "sync a folder": 8,
    "remove": 14,
    "copy": 8,
    "switch": 6,
    "train ranker": 4,
    "train topics": 5,
    "train metric": 5,
    "train encoder": 2,
    "token": 4,
    "export": 3,
    "neighbours": 3,
}
# On so few records no ranker would win, and nothing would be written.
ALWAYS_ADOPTING = """
import antecede.cli, antecede.learning.own_ranker
antecede.learning.own_ranker.MIN_CONFIDENCE = 0
antecede.cli.main()
"""
OUTPUTS = ("all.parquet", "nearest.parquet")


def words(name: str) -> list[str]:
    program = [sys.executable, "-c", ALWAYS_ADOPTING] if name == "train ranker" else COMMAND
    return [*program, *shlex.split(ALL[name].command)]


def start(name: str) -> subprocess.Popen:
    return subprocess.Popen(words(name), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def files() -> set[Path]:
    return {top / name for top, _, names in Path().walk() for name in names if top.name != "locks"}


def until_it_writes(process: subprocess.Popen, before: set[Path]) -> None:
    """A kill during the imports would prove nothing."""
    while process.poll() is None and files() == before:
        time.sleep(0.002)


def corpora() -> list[Corpus]:
    found = []
    for name in ("corpus", "new"):
        try:
            found += [Corpus.open(name)] if Path(name, "corpus.json").exists() else []
        except AntecedeError as error:  # its first write had not been committed
            assert re.search("there is no corpus|unfinished copy", str(error)), error
    return found


def state() -> list[object]:
    held: list[object] = [pl.read_parquet(name).sort("id").hash_rows().sum() for name in OUTPUTS if Path(name).exists()]
    for corpus in corpora():
        with corpus.store.read() as snapshot:
            rows = pl.concat(snapshot.scan(["id", "digest"])).sort("id").rows()
            held.append((corpus.info(), corpus.check(), rows, sorted(snapshot.blobs)))
    return [*held, Path("new/model.safetensors").exists()]


def kills(source: Corpus) -> Iterator[str]:
    """After each, the corpus must be sound, and the same command must end where an unbroken run does."""
    chance = random.Random(0)

    def begun(name: str) -> subprocess.Popen:
        jobs.reset(source)
        Path("all.parquet").unlink(missing_ok=True)
        before = files()
        until_it_writes(process := start(name), before)
        return process

    for name, count in KILLS.items():
        process, began = begun(name), time.monotonic()
        assert process.wait() == 0, name
        seconds, unbroken, killed = time.monotonic() - began, state(), 0
        while killed < count:
            process = begun(name)
            time.sleep(chance.uniform(0, seconds))
            process.kill()
            if process.wait() == 0:
                seconds *= 0.7
                continue
            killed += 1
            yield from (f"{name}: {fault}" for corpus in corpora() for fault in corpus.check())
            again = subprocess.run(words(name), capture_output=True, text=True)
            if state() != unbroken:
                yield f"{name}: running it again gives another result ({again.stderr.strip()})"
        print(f"{name}: {killed} kills", flush=True)


def offline(source: Corpus) -> Iterator[str]:
    """With no route out, and with every call that names an internet address traced, in any thread or child."""
    traced = ["unshare", "-rn", "strace", "--seccomp-bpf", "-f", "-o", "trace", "-e", "connect,sendto,sendmsg,sendmmsg"]
    for name in ALL:
        jobs.reset(source)
        done = subprocess.run([*traced, *words(name)], capture_output=True, text=True)
        if done.returncode or "AF_INET" in Path("trace").read_text():
            yield f"{name}: {done.stderr.strip()} {re.findall('.*AF_INET.*', Path('trace').read_text())[:1]}"
    print(f"{len(ALL)} jobs ran with no network")


def read_only(source: Corpus) -> Iterator[str]:
    """A job that only reads must work. Any other must say why it cannot."""
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro corpus corpus && exec "$@"', "sh"]
    for name, job in ALL.items():
        jobs.reset(source)
        done = subprocess.run([*mounted, *words(name)], capture_output=True, text=True)
        is_refused = done.returncode == 1 and re.search(r"^error: .*read-only", done.stderr, re.I | re.M)
        if "Traceback" in done.stderr or not (
            is_refused if job.writes and name != "train encoder" else not done.returncode
        ):
            yield f"{name}: {done.stderr.strip()[-300:]}"
    print(f"{len(ALL)} jobs ran on a read-only corpus")


def writers(source: Corpus) -> Iterator[str]:
    """All at once, with readers among them."""
    names = [
        "add 100 more",
        "add --passages",
        "sync a folder",
        "remove",
        "train topics",
        "switch",
        "token",
        "check",
        "export",
    ]
    for _ in range(3):
        jobs.reset(source)
        running = [
            subprocess.Popen(words(name), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) for name in names
        ]
        for name, process in zip(names, running, strict=True):
            if (printed := process.communicate()[0]) and process.returncode:
                yield f"{name}: {printed.strip()[-300:]}"
        corpus = Corpus.open("corpus")
        facts = corpus.info()
        wanted = {"documents": source.info()["documents"] + 99, "awaiting_vectors": 0, "awaiting_passages": 0}
        yield from corpus.check()
        yield from (f"{name} is {facts[name]}" for name, count in wanted.items() if facts[name] != count)
    print(f"{len(names)} commands ran side by side, three times")


if __name__ == "__main__":
    logging.getLogger("antecede").setLevel(logging.ERROR)
    faults = 0
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as kept:
        jobs.workplace(Path(scratch), small := jobs.small_corpus(Path(kept, "source")), pairs=1_000)
        for trial in sys.argv[1:] or ("kills", "offline", "read-only", "writers"):
            for fault in globals()[trial.replace("-", "_")](small):
                print("FAULT", fault, flush=True)
                faults += 1
    sys.exit(bool(faults))
