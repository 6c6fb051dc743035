"""The table generator, on wheels that the tests build."""

import zipfile

import pytest
import tomli

from scripts import read_wheels

METADATA = """\
Requires-Dist: NumPy>=1.20
Requires-Dist: fsspec[HTTP]
Requires-Dist: triton; sys_platform == "linux"
Requires-Dist: colorama; sys_platform == "win32"
Requires-Dist: tomli; python_version < "3.11"
Provides-Extra: Audio_IO
Requires-Dist: soundfile; extra == "audio-io"
Provides-Extra: dev
Requires-Dist: pytest; extra == "dev"
"""


def build_wheel(folder, name="Tiny_Model", version="1.0", metadata="", contents=None):
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{info}/METADATA", f"Name: {name}\nVersion: {version}\n{metadata}")
        wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\nTiny = tiny:main\n[other]\nx = y\n")
        for path, text in (contents or {}).items():
            wheel.writestr(path, text)
    return folder


def run(folder, expected_status=0):
    table = folder.parent / "table.toml"
    assert read_wheels.main([str(folder), "--table", str(table)]) == expected_status
    return tomli.loads(table.read_text(encoding="utf-8"))


def test_row_of_a_wheel(tmp_path):
    contents = {"tiny/__init__.py": "raise SystemExit", "tiny_model-1.0.data/scripts/tiny-serve": ""}
    assert run(build_wheel(tmp_path / "wheels", metadata=METADATA, contents=contents)) == {
        "tiny-model": {
            "version": "1.0",
            "imports": "tiny",
            "requires": "fsspec[http] numpy triton",
            "commands": "Tiny tiny-serve",
            "extras": {"audio-io": "soundfile"},
        }
    }


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("a/__init__.py a/b/__init__.py single.py", "a single"),
        ("a/no_init.py a/b/c.py", "a"),
        ("google/protobuf/__init__.py google/protobuf/internal/x.py", "google.protobuf"),
        ("backports/__init__.py backports/tarfile/__init__.py", "backports.tarfile"),
        ("google/cloud/x_pb2.py google/cloud/y/__init__.py", "google.cloud.x_pb2 google.cloud.y"),
        ("fast.cpython-311-x86_64-linux-gnu.so stable.abi3.so plain.so", "fast plain stable"),
        ("a.libs/libz.so nvidia/lib/libcublas.so libfoo.so a.pth", ""),
        ("a-1.data/purelib/a/__init__.py a-1.data/scripts/run.py", "a"),
        ("tests/__init__.py examples/x.py docs/conf.py scripts/x.py utils.py tools/x.py benchmarks/x.py", ""),
    ],
)
def test_import_names(files, expected):
    assert read_wheels.import_names(files.split()) == set(expected.split())


def test_merging_keeps_other_rows_and_the_newest_version(tmp_path):
    run(build_wheel(tmp_path / "first", "kept", "1.10"))
    run(build_wheel(tmp_path / "second", "upgraded", "1.0"))
    build_wheel(tmp_path / "third", "kept", "1.9")
    table = run(build_wheel(tmp_path / "third", "upgraded", "2.0"))
    assert {name: row["version"] for name, row in table.items()} == {"kept": "1.10", "upgraded": "2.0"}


def test_unreadable_wheels_are_reported_and_the_rest_read(tmp_path, capsys):
    folder = build_wheel(tmp_path / "wheels")
    build_wheel(folder, "malformed", metadata="Requires-Dist: not a requirement\n")
    (folder / "truncated.whl").write_text("not a zip file")
    zipfile.ZipFile(folder / "empty.whl", "w").close()
    assert list(run(folder, expected_status=1)) == ["tiny-model"]
    assert capsys.readouterr().err.count("skipped") == 3


def test_folder_without_wheels_is_refused(tmp_path):
    with pytest.raises(SystemExit):
        run(tmp_path / "missing")
    assert not (tmp_path / "table.toml").exists()
