import subprocess
import sys
from pathlib import Path

import pytest
from serving import copied, served

# Real ids and corpus names, or nearly every request would end at "unknown id".
CONFIGURATION = """
[dictionaries.ids]
values = ["ZZ1000101A1", "ZZ1000120A1", "doi:10.5555/invented.0003"]
[dictionaries.corpora]
values = ["public"]
[parameters]
"body.like" = { dictionary = "ids", probability = 0.5 }
"body.ids[*]" = { dictionary = "ids", probability = 0.7 }
"query.id" = { dictionary = "ids", probability = 0.5 }
"body.corpora[*]" = { dictionary = "corpora", probability = 0.9 }
"""


@pytest.fixture(scope="module")
def server(demo, tmp_path_factory):
    with served(copied(demo, tmp_path_factory.mktemp("fuzzed"))) as running:
        yield running


@pytest.mark.parametrize("description", ["openapi.json", "api/v1/graphql"])
def test_schemathesis_finds_no_server_error(server, description, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/{description}"]
    command += ["--checks", "not_a_server_error,response_schema_conformance", "--phases", "examples,fuzzing"]
    command += [
        "--max-examples",
        "20",
        "--seed",
        "0",
        "--generation-database",
        "none",
        "--suppress-health-check",
        "all",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5_000:] + done.stderr
    assert " 200 " in server.log.read_text() and " 500 " not in server.log.read_text()
