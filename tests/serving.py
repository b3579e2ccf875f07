"""The real server, as a process on a free loopback port."""

import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2 as httpx
from conftest import COMMAND

PATIENCE = 180


@dataclass
class Server:
    url: str
    folder: Path
    log: Path
    process: subprocess.Popen

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=PATIENCE, trust_env=False)


def copied(corpus, folder):
    return Path(shutil.copytree(corpus.name, folder / "served"))


@contextmanager
def served(folder, *options, log=None):
    log = log or folder.with_suffix(".log")
    with log.open("a") as errors:
        command = [*COMMAND, "serve", str(folder), "--port", "0", *map(str, options)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
    with process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Serving at "), log.read_text()
            yield Server(line.split()[-1], folder, log, process)
        finally:
            process.send_signal(signal.SIGTERM)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def finished_upload(client, name):
    def last():
        upload = client.get(f"corpora/{name}").json()["uploads"][-1]
        return upload["state"] in ("done", "failed") and upload

    return until(last)


def finished_job(client, kind, **options):
    started = client.post(f"jobs/{kind}", json=options)
    assert started.status_code == 202, started.text

    def job():
        described = client.get(f"results/{started.json()['id']}").json()
        return described["state"] in ("done", "failed") and described

    return until(job)
