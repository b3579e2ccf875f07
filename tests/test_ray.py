"""A real Ray cluster. Its head node calls outside, so all of this runs in a network namespace with only loopback."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest
from clusters import free_ports
from conftest import DEMO, can_run, require
from polars.testing import assert_frame_equal

from antecede import Corpus

ALONE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
ADD = """
import dataclasses, json, os, signal, subprocess, sys, threading, time
from pathlib import Path
from antecede import Corpus
from antecede.ingest import on_ray, vectors

scratch, ray = sys.argv[1], Path(sys.executable).with_name("ray")
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
options = ["--node-ip-address=127.0.0.1", "--port=6379", "--num-cpus=2", "--object-store-memory=200000000"]
options += ["--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={scratch}"]
subprocess.run([ray, "start", "--head", *options], check=True, stdout=sys.stderr)
killed = {}

def kill_a_worker(task):
    while task not in killed:
        for process in Path("/proc").glob("[0-9]*"):  # only this namespace's own
            try:
                if (process / "cmdline").read_bytes().startswith(b"ray::MapBatches"):
                    os.kill(int(process.name), signal.SIGKILL)
                    killed[task] = process.name
                    break
            except OSError:
                pass
        time.sleep(0.01)

def progress(task, done, total):
    if task == "Encoding" and not done:
        threading.Thread(target=kill_a_worker, args=[task], daemon=True).start()

threading.Thread(target=kill_a_worker, args=["Reading"], daemon=True).start()
on_ray.TEXTS_PER_TASK_ON_CPU = 20
added = Corpus.open("on-ray", create=True, progress=progress).add("files", citations=sys.argv[2], ray="127.0.0.1:6379")
print(json.dumps({"killed": sorted(killed), **dataclasses.asdict(added)}))
"""


def test_add_on_ray_gives_the_same_corpus_though_workers_die(tmp_path, monkeypatch):
    require(can_run(*ALONE, "ip", "link", "set", "lo", "up"), "this needs Linux namespaces and ip")
    monkeypatch.chdir(tmp_path)
    (files := Path("files")).mkdir()
    shutil.copy(DEMO / "documents.jsonl", files)
    for number in range(3):  # the last must win
        (files / f"{number}.csv").write_text(f"id,title,publication_date\nsame,Pump {number},\nbad{number},Valve,soon")
    (files / "draft.md").write_text("# Mooring mast\n\nA mast that holds an airship by its nose.")
    (files / "broken.zip").write_bytes(b"PK\3\4 cut short")
    (files / "README").write_text("Not data.")
    (files / "g_patent.tsv").write_text(
        "patent_id\tpatent_date\tpatent_title\twipo_kind\n9999990\t2018-06-19\tLens\tB2\n"
    )
    (files / "g_patent_abstract.tsv").write_text("patent_id\tpatent_abstract\n9999990\tA lens of water.\n")
    here = Corpus.open("here", create=True).add("files", citations=DEMO / "citations.csv")

    with tempfile.TemporaryDirectory() as scratch:  # a short path, for Ray's sockets
        command = [*ALONE, sys.executable, "-c", ADD, scratch, DEMO / "citations.csv"]
        on_loopback = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        done = subprocess.run(command, capture_output=True, text=True, env=on_loopback, timeout=400)
    assert done.returncode == 0, done.stderr[-3000:]
    there = json.loads(done.stdout.splitlines()[-1])
    assert there["killed"] == ["Encoding", "Reading"]
    assert (there["added"], there["encoded"], there["skipped"]) == (here.added, here.encoded, here.skipped)
    assert there["rejections"] == [vars(rejection) for rejection in here.rejections] and len(here.rejections) == 4
    for name in ("here", "on-ray"):
        Corpus.open(name).export(f"{name}.parquet", vectors=True)
    assert_frame_equal(*(pl.read_parquet(f"{name}.parquet").sort("id") for name in ("here", "on-ray")))
    assert Corpus.open("on-ray").show("US9999990B2")["abstract"].item() == "A lens of water."


@pytest.mark.parametrize(("address", "cause"), [("local", "HOST:PORT"), ("127.0.0.1:{}", "cannot reach Ray")])
def test_ray_is_never_started_for_the_user(corpus, cli, address, cause):
    done = cli("add", corpus.name, DEMO / "documents.jsonl", "--ray", address.format(*free_ports(1)))
    assert (done.returncode, cause in done.stderr, corpus.store.exists()) == (1, True, False)
