"""Real OpenSearch nodes, as processes on free loopback ports."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2 as httpx
from conftest import can_run, require

SCRIPT = Path(__file__).resolve().parents[1] / "scripts" / "opensearch"
PATIENCE = 300
# Java's slower compiler would take more CPU than a short test wins back.
JAVA = {"HEAP": "768m", "OPENSEARCH_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch"}


def call(address, method, path, body=None):
    return httpx.request(method, f"http://{address}/{path}", json=body, timeout=PATIENCE, trust_env=False).json()


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Node:
    def __init__(self, folder, port, settings):
        self.address, self._log = f"127.0.0.1:{port}", folder.with_suffix(".log")
        self._command = [SCRIPT, folder, str(port), *(f"-E{name}={value}" for name, value in settings.items())]
        self.start()

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, env=os.environ | JAVA)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def wait(self, nodes):
        """Until the cluster has this many nodes, and every shard all its copies."""
        deadline, query = time.monotonic() + PATIENCE, f"wait_for_nodes={nodes}&wait_for_status=green&timeout=5s"
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if call(self.address, "GET", f"_cluster/health?{query}").get("timed_out") is False:
                    return
            time.sleep(0.3)
        raise AssertionError(self._log.read_text()[-3000:])


@contextmanager
def running(count):
    require(can_run(SCRIPT), "scripts/opensearch cannot install OpenSearch; it needs micromamba and Maven")
    ports = free_ports(2 * count)
    shared = {
        "discovery.seed_hosts": ",".join(f"127.0.0.1:{port}" for port in ports[count:]),
        "cluster.initial_cluster_manager_nodes": ",".join(map(str, range(count))),
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    # Not under pytest's folder, which the user that OpenSearch runs as may not enter.
    with tempfile.TemporaryDirectory(prefix="antecede-nodes-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)
        nodes = []
        for number in range(count):
            own = {"node.name": number, "transport.port": ports[count + number]}
            nodes.append(Node(Path(folder, str(number)), ports[number], shared | own))
            stack.callback(nodes[-1].kill)
        for node in nodes:
            node.wait(count)
        yield nodes
