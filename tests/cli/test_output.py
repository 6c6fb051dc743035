import sys

import pytest

from valhalla.cli.output import progress_line

LINES = ["Reading files: 1/2", "Reading files: 2/2", "Checking rules"]


def test_a_log_gets_each_step_once(capsys):
    with progress_line() as show:
        for line in LINES:
            show(line)
    assert capsys.readouterr() == ("", "Reading files\nChecking rules\n")


def test_a_terminal_gets_one_line_that_an_error_clears(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "11")
    with pytest.raises(KeyboardInterrupt), progress_line() as show:
        show(LINES[0])
        raise KeyboardInterrupt
    assert capsys.readouterr().err == "\r\x1b[KReading fi\r\x1b[K"
