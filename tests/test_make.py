import shutil
import subprocess

import pytest

from tests.conftest import ROOT


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("body", "found"), [("echo 3.9", "found 3.9"), ("exit 127", "found none")])
def test_make_names_the_python_that_it_needs(tmp_path, body, found):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\n{body}\n")
    python.chmod(0o755)
    command = ["make", "review", f"PYTHON={python}", f"VENV={tmp_path}/venv"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert done.returncode != 0
    assert f"needs Python 3.11 or later; {found}" in done.stderr
    assert not (tmp_path / "venv").exists()
