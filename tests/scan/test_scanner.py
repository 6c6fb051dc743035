import zlib

import msgspec
import pytest

from valhalla.parse.readers import extract
from valhalla.records.errors import UnreadableFileError
from valhalla.records.facts.files import FileFacts, Unit
from valhalla.records.text import say
from valhalla.scan import cache as fact_cache
from valhalla.scan import scanner
from valhalla.scan.cache import FactCache, cache_folder
from valhalla.scan.excerpts import Excerpts
from valhalla.sources.folder import snapshot_of_folder


@pytest.fixture
def scan(write_repo, tmp_path):
    """Scan files through one cache. Returns the result, and the contents that had to be extracted."""

    def run(files, folder=tmp_path / "cache"):
        asked = []

        def extractor(data, kind):
            asked.append(data)
            if b"crash" in data:
                raise UnreadableFileError(say("its analysis crashed"))
            return msgspec.msgpack.encode(extract(data, kind))

        snapshot = snapshot_of_folder(write_repo(files), scanner.is_wanted)
        return scanner.Scanner(snapshot, extractor, FactCache(folder)).scan(1, lambda _: None), asked

    return run


def test_the_cache_is_keyed_by_content(scan):
    first, _ = scan({"a.py": "import os", "b.py": "x = 1"})
    second, asked = scan({"moved/a.py": "import os", "b.py": "x = 2"})
    assert asked == [b"x = 2"]
    assert second["moved/a.py"].facts == first["a.py"].facts


def test_the_same_bytes_in_another_format_are_read_again(scan):
    assert len(scan({"a.py": "torch", "requirements.txt": "torch"})[1]) == 2


NO_FACTS = zlib.compress(msgspec.msgpack.encode(FileFacts()))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-3],
        lambda _: b"",
        lambda data: data[::-1],
        lambda _: NO_FACTS,
        lambda data: data[:32] + NO_FACTS,
    ],
)
def test_a_damaged_entry_is_a_miss(scan, tmp_path, damage):
    first, _ = scan({"a.py": "import os"})
    (entry,) = (tmp_path / "cache/facts").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert scan({"a.py": "import os"}) == (first, [b"import os"])
    assert scan({"a.py": "import os"}) == (first, [])


def test_an_unusable_cache_costs_nothing(scan, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert scan({"a.py": "import os"}, tmp_path / "file")[0]["a.py"].facts.python
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert cache_folder() is None


def test_a_crash_is_reported_and_not_cached(scan):
    for _ in range(2):
        result, asked = scan({"a.py": "crash", "b.py": "x = 1"})
        assert b"crash" in asked
        assert result["a.py"].facts.unread
        assert result["b.py"].facts.python


def test_an_oversized_file_is_not_read(scan, monkeypatch):
    monkeypatch.setenv("VALHALLA_MAX_FILE_MIB", "1")
    result, asked = scan({"a.py": b"x = 1\n" * 200_000})
    assert result["a.py"].facts.unread
    assert asked == []


def test_includes_are_followed_inside_the_repo_alone(scan, tmp_path):
    (tmp_path / "outside.txt").write_text("secret")
    files = {"requirements.txt": "-r a.txt\n-r ../outside.txt", "a.txt": "-r requirements.txt", "b.txt": "x"}
    assert list(scan(files)[0]) == ["a.txt", "requirements.txt"]


@pytest.mark.parametrize(
    ("content", "line", "expected"),
    [
        (b"a\r\n  b  \r\n", 2, "b"),
        (b"a\x0cb\nc", 2, "c"),
        (b"\xef\xbb\xbfa", 1, "a"),
        (b"a" * 300, 1, "a" * 200),
        (b"a" * 189 + b" hf_" + b"A1" * 17, 1, "a" * 189 + " ***"),
        (b"a", 9, ""),
        (b"a", None, ""),
    ],
)
def test_snippets(write_repo, content, line, expected):
    assert Excerpts(write_repo({"a.py": content})).snippet("a.py", line) == expected


def test_an_entry_under_another_name_is_a_miss(tmp_path):
    cache = FactCache(tmp_path)
    cache.put("one", b"facts")
    (tmp_path / "facts/one").rename(tmp_path / "facts/two")
    assert cache.get("two") is None


@pytest.mark.parametrize("upgraded", ["valhalla-review", "msgspec", "Jinja2", "libcst"])
def test_an_upgrade_empties_the_cache(scan, monkeypatch, upgraded):
    scan({"a.py": "import os"})
    version = fact_cache.version
    monkeypatch.setattr(fact_cache, "version", lambda name: "99" if name == upgraded else version(name))
    monkeypatch.setattr(fact_cache, "_reader_version", fact_cache._reader_version.__wrapped__)
    assert scan({"a.py": "import os"})[1] == [b"import os"]


def test_a_changed_limit_is_not_hidden_by_the_cache(scan, monkeypatch):
    files = {"a.yaml": "[" * 110 + "]" * 110}
    assert scan(files)[0]["a.yaml"].facts.unread
    monkeypatch.setenv("VALHALLA_MAX_DEPTH", "120")
    assert not scan(files)[0]["a.yaml"].facts.unread


def test_a_crashed_file_counts_with_all_that_it_holds(scan):
    facts = scan({"a.py": "# crash\n" + "try: a()\nexcept: pass\n" * 5})[0]["a.py"].facts
    assert facts.unread.units[Unit.HANDLER] == 5


def test_facts_of_the_wrong_type_cost_one_file(write_repo):
    snapshot = snapshot_of_folder(write_repo({"a.py": ""}), scanner.is_wanted)
    result = scanner.Scanner(snapshot, lambda *_: msgspec.msgpack.encode({"python": 1})).scan(1, print)
    assert "crashed" in result["a.py"].facts.unread.reason.text
