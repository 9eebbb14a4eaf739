import os
import shutil
import subprocess
import sys
from pathlib import Path

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from pypdf import PdfReader

ROOT = Path(__file__).parents[1]

# Runs the wheel's own entry point, then proves that no module came from the checkout.
DEMO = """
import sys
from importlib.metadata import distributions
site = sys.argv.pop()
(wheel,) = distributions(path=[site])
try:
    wheel.entry_points["validator"].load()()
finally:
    files = [module.__file__ for name, module in sys.modules.items() if name.partition(".")[0] == "validator"]
    assert all(file.startswith(site) for file in files), files
"""


def package_files(package):
    return {path.relative_to(package) for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_a_wheel_built_from_the_sdist_is_whole_and_runs_the_demo_outside_the_checkout(tmp_path):
    (sdist,) = SdistBuilder(str(ROOT)).build(directory=str(tmp_path))
    subprocess.run([sys.executable, "-m", "tarfile", "--extract", sdist, tmp_path / "source"], check=True)
    (source,) = (tmp_path / "source").iterdir()
    (wheel,) = WheelBuilder(str(source)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    shutil.unpack_archive(wheel, site, "zip")  # All that installing a pure wheel does, scripts apart.

    files = package_files(site / "validator")
    assert files == package_files(ROOT / "validator")
    assert {("templates", ".css"), ("checks", ".md"), ("policy", ".toml")} <= {(f.parts[0], f.suffix) for f in files}

    command = [sys.executable, "-c", DEMO, "demo", str(site)]
    environment = os.environ | {"PYTHONPATH": str(site)}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    written = {path.name for path in (tmp_path / "demo").iterdir()}
    assert written >= {"dossier.html", "dossier.pdf", "results.json", "synthetic_loans.csv", "validation.toml"}
    assert "synthetic" in PdfReader(tmp_path / "demo/dossier.pdf").pages[0].extract_text().lower()
