"""Notes that the package index has failed, whoever asked it and whatever they made of that."""

from collections.abc import Callable
from typing import Any

from valhalla.records.packages import IndexUnavailableError, PackageIndex
from valhalla.records.text import Message


class WatchedIndex:
    """Stands for an index. A review that a failure shaped is not kept, and passes no gate."""

    def __init__(self, index: PackageIndex) -> None:
        self.unwatched = index
        self.first_failure: Message | None = None

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.unwatched, name)
        return self._watched(member) if callable(member) else member

    def _watched(self, method: Callable[..., object]) -> Callable[..., object]:
        def call(*args: object, **kwargs: object) -> object:
            try:
                return method(*args, **kwargs)
            except IndexUnavailableError as error:
                self.first_failure = self.first_failure or error.cause
                raise

        return call
