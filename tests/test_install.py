import subprocess
import sys
import zipfile
from pathlib import Path

from conftest import require

ROOT = Path(__file__).resolve().parents[1]


def test_a_wheel_built_from_git_runs_the_demo_outside_the_checkout_without_torch(tmp_path):
    require((ROOT / ".git").exists(), "this is not a git checkout")

    def call(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    call(sys.executable, "-m", "venv", "env")
    pip = [tmp_path / "env/bin/python", "-m", "pip"]
    call(*pip, "wheel", "--no-deps", f"git+{ROOT.as_uri()}")
    [wheel] = tmp_path.glob("antecede-*.whl")
    assert "antecede/py.typed" in zipfile.ZipFile(wheel).namelist()
    call(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel)
    assert "torch" not in call(*pip, "list")
    assert "Try next" in call(tmp_path / "env/bin/antecede", "demo")
