"""Turns a folder or a git URL into a snapshot, without running or changing anything in it."""

from valhalla.source.model import open_model
from valhalla.source.target import open_target

__all__ = ["open_model", "open_target"]
