"""Opens a model, which may also be named by a bare Hub id or by its config file."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from valhalla.records.errors import TargetError
from valhalla.records.snapshot import Snapshot, SourceFile
from valhalla.sources.hub_address import is_bare_id, looks_like_path
from valhalla.sources.names import printable
from valhalla.sources.target import open_target


def open_model(
    model: str,
    *,
    ref: str | None = None,
    wanted: Callable[[str], bool],
    cache_dir: Path,
    progress: Callable[[str], None] | None = None,
    held: ExitStack | None = None,
    offline: bool = False,
) -> Snapshot:
    """As `open_target`, with what git ignores, as it mostly does weights. A config file is taken alone."""
    if not model.strip():
        raise TargetError("The model is empty; give hf:owner/name, a folder or a config.json.")
    path = Path(os.path.expanduser(model))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        if path.suffix.lower() != ".json":
            raise TargetError(
                f"{printable(model)} is no JSON config; give config.json or the model's folder."
            )
        if ref is not None:
            raise TargetError(f"{printable(model)} is a file, so it has no branches, tags or commits.")
        file = SourceFile(path.name, path.stat().st_size)
        return Snapshot(path.parent.resolve(), printable(path.name), (file,))
    name = model.partition("@")[0]
    if name.endswith(".json") and ":" not in name and not name.startswith(("hf.co/", "huggingface.co/")):
        raise TargetError(f"There is no file {printable(model)}.")
    is_id = is_bare_id(name) and not looks_like_path(name)
    if is_id and offline:  # it may be a mistyped path, and the user wants nothing sent unasked
        shown = printable(model)
        raise TargetError(f"There is no folder {shown}; offline, write hf:{shown} for a model on the Hub.")
    target = f"hf:{model}" if is_id else model
    return open_target(
        target, ref=ref, wanted=wanted, cache_dir=cache_dir, progress=progress, held=held, with_ignored=True
    )
