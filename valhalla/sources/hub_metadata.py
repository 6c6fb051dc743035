"""Asks the user's Hub about the models that a repo names, within a count and a time."""

import hashlib
import os
import re
import threading
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec import Struct

from valhalla.records.hub import HubModel, NotKnown
from valhalla.records.limits import Limit
from valhalla.records.snapshot import Snapshot
from valhalla.records.text import Message, say
from valhalla.sources.hub_address import is_model_id, looks_like_path
from valhalla.sources.package_index.store import Store

_AT_ONCE = 8
# A model's card seldom changes. A refusal ends as soon as the user logs in.
_SECONDS_KEPT = {HubModel: 60 * 60, NotKnown: 10 * 60}
# Only the Hub's oldest models have no owner. Any other bare name is a folder.
_OWNERLESS = re.compile(r"(?:distil)?(?:gpt2|(?:al|camem)?bert-|roberta-|t5-|xlm-|xlnet-)")
_REVISION = re.compile(r"\w[\w./-]{0,99}", re.ASCII)

_Key = tuple[str, str | None]


class _Entry(Struct):
    asked: float
    model: HubModel | None = None
    refusal: NotKnown | None = None


def is_hub_offline() -> bool:
    """Whether huggingface_hub's own switch is on, read as it reads it."""
    value = os.environ.get("HF_HUB_OFFLINE") or os.environ.get("TRANSFORMERS_OFFLINE") or ""
    return value.upper() in ("1", "ON", "YES", "TRUE")


def hub_in_use() -> tuple[object, ...]:
    """All that an answer depends on, short of a login that is kept in a file."""
    token = hashlib.sha256(os.environ.get("HF_TOKEN", "").encode(errors="replace")).hexdigest()
    return is_hub_offline(), os.environ.get("HF_ENDPOINT"), token


def open_hub(cache_dir: Path, snapshot: Snapshot) -> "UsersHub | None":
    """The Hub for a review of these files, unless it is switched off. Nothing is loaded or asked yet."""
    paths = [
        entry.path for entries in (snapshot.files, snapshot.omitted, snapshot.ignored) for entry in entries
    ]
    return None if is_hub_offline() else UsersHub(cache_dir, {path.partition("/")[0] for path in paths})


class UsersHub:
    """The `Hub` of one review. `folders` are those at the repo's top, under which a name is a path."""

    def __init__(self, cache_dir: Path, folders: Collection[str]) -> None:
        self.interruption: Message | None = None
        self._store = Store(cache_dir, repr((HubModel.__struct_fields__, hub_in_use())).encode())
        self._folders = folders
        self._answers: dict[_Key, HubModel | NotKnown] = {}
        self._seconds_left = float(Limit.HUB_SECONDS.amount)

    def model(self, name: str, revision: str | None = None) -> HubModel | NotKnown:
        """One model."""
        return self._answered([(name, None if revision == "main" else revision)])[0]

    def models(self, names: Iterable[str]) -> dict[str, HubModel | NotKnown]:
        """Several, asked at once."""
        distinct = list(dict.fromkeys(names))
        return dict(zip(distinct, self._answered([(name, None) for name in distinct]), strict=True))

    def _answered(self, keys: list[_Key]) -> list[HubModel | NotKnown]:
        limit = Limit.HUB_MODELS
        new = [key for key in keys if key not in self._answers and self._is_id(*key)]
        absent = [key for key in new[: max(limit.amount - len(self._answers), 0)] if not self._recall(key)]
        for start in range(0, len(absent), _AT_ONCE):
            self._ask(absent[start : start + _AT_ONCE])
        too_many = NotKnown(say("the Hub was not asked, at the limit {limit}", limit=limit.variable))
        no_id = NotKnown(say("it is not a Hub id"))
        return [self._answers.get(key, too_many if self._is_id(*key) else no_id) for key in keys]

    def _is_id(self, name: str, revision: str | None) -> bool:
        owner, slash, _ = name.partition("/")
        if not is_model_id(name) or looks_like_path(name) or owner in self._folders:
            return False
        if revision is not None and (not _REVISION.fullmatch(revision) or ".." in revision):
            return False
        return bool(slash or _OWNERLESS.match(name))

    def _recall(self, key: _Key) -> bool:
        entry = self._store.load(("hub", key), _Entry)
        answer = entry and (entry.model or entry.refusal)
        if entry and answer and 0 <= time.time() - entry.asked < _SECONDS_KEPT[type(answer)]:
            self._answers[key] = answer
        return key in self._answers

    def _ask(self, keys: list[_Key]) -> None:
        replies = {} if self.interruption else self._replies(keys)
        for key in keys:
            reply = replies.get(key) or NotKnown(
                self.interruption or say("the Hub did not answer in time"), True
            )
            self._answers[key] = reply
            if isinstance(reply, HubModel):
                self._store.save(("hub", key), _Entry(time.time(), model=reply))
            elif reply.is_passing:
                self.interruption = self.interruption or reply.reason
            else:
                self._store.save(("hub", key), _Entry(time.time(), refusal=reply))

    def _replies(self, keys: list[_Key]) -> dict[_Key, HubModel | NotKnown]:
        from valhalla.sources.hub import metadata_of  # its client is slow to import

        replies: dict[_Key, HubModel | NotKnown] = {}
        seconds, began = min(self._seconds_left, Limit.HUB_SILENCE_SECONDS.amount), time.monotonic()

        def ask(key: _Key) -> None:
            replies[key] = metadata_of(*key, timeout=seconds + 1)

        # A client's timeout covers neither a name lookup nor a reply that trickles, so a late thread is left.
        threads = [threading.Thread(target=ask, args=(key,), daemon=True) for key in keys if seconds > 0]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(began + seconds - time.monotonic(), 0))
        self._seconds_left -= time.monotonic() - began
        return dict(replies)
