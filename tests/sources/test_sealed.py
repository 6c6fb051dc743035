import os
import random

import pytest

from valhalla.records.limits import Limit
from valhalla.sources.sealed import SealedFolder

ENTRY = random.Random(0).randbytes(100_000)  # it does not compress, so ten fit a MiB


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("VALHALLA_MAX_FACT_CACHE_MIB", "1")
    return tmp_path / "facts"


def run(folder, *numbers, finishes=True):
    """One process's work, which stores entries whose age follows their number."""
    store = SealedFolder(folder, Limit.FACT_CACHE_MIB)
    for number in numbers:
        store.put(str(number), ENTRY)
        os.utime(folder / str(number), (number, number))
    if finishes:
        store.trim()
    return store


def kept(folder):
    return sorted(int(path.name) for path in folder.iterdir())


def test_the_entries_unused_for_longest_go(folder):
    assert run(folder, *range(10)).get("0") == ENTRY
    assert kept(folder) == list(range(10))
    run(folder, 10)
    assert kept(folder) == [0, *range(3, 11)]


def test_a_folder_is_listed_once_and_then_only_past_its_limit(folder, monkeypatch):
    listings, scandir, counts = [], os.scandir, []
    monkeypatch.setattr(os, "scandir", lambda path: listings.append(path) or scandir(path))
    for number in range(13):
        run(folder, number)
        counts.append(len(listings))
    assert counts == [*[1] * 10, 2, 2, 3]


def test_what_a_killed_run_stored_is_counted(folder):
    run(folder, 0)
    run(folder, *range(1, 20), finishes=False)
    run(folder, 20)
    assert kept(folder) == list(range(12, 21))


@pytest.mark.parametrize("tally", [None, b"\0\0\0", b"12x\n"])
def test_a_missing_or_damaged_tally_is_made_again(folder, tally):
    run(folder, *range(10))
    folder.with_suffix(".sizes").unlink()
    if tally:
        folder.with_suffix(".sizes").write_bytes(tally)
    run(folder, 10)
    assert kept(folder) == list(range(2, 11))


def test_an_entry_that_is_stored_again_costs_no_other_its_place(folder):
    run(folder, *range(10))
    for _ in range(3):
        run(folder, 9)
    assert kept(folder) == list(range(10))
