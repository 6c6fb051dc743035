"""Takes a snapshot of a Hub model: its code, configs and docs, and never its weights."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from huggingface_hub import ModelInfo, constants, errors, hf_hub_url
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    hf_raise_for_status,
    http_backoff,
    http_stream_backoff,
)

from valhalla.records.errors import TargetError
from valhalla.records.hub import HubModel, NotKnown
from valhalla.records.limits import Limit, largest_file_bytes
from valhalla.records.snapshot import HubListing, Omission, Snapshot, SourceFile
from valhalla.records.text import say
from valhalla.sources.address import without_credentials
from valhalla.sources.cache import Cache, open_cache
from valhalla.sources.hub_address import HubAddress, is_model_id
from valhalla.sources.hub_requests import headers_for, size_at
from valhalla.sources.hub_waits import bounded_waits
from valhalla.sources.names import is_python, printable
from valhalla.sources.refs import check_ref, is_commit_id
from valhalla.sources.request import Request
from valhalla.sources.selection import in_order
from valhalla.sources.walk import Kind, Listing, walk

_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth")
# A larger checkpoint has an index, which gives its size.
_MOST_SIZE_LOOKUPS = 16
_CONNECTIONS = 8
_TOO_MUCH = "The model's code, configs and docs take more than {} MiB"
_LOGIN = "log in with `hf auth login` or set HF_TOKEN"

_Sizes = dict[str, int | None]


class _Allowance(NamedTuple):
    """What one download may take."""

    size: Limit
    seconds: Limit
    retries: int


_ASKED_FOR = _Allowance(Limit.DOWNLOAD_MIB, Limit.DOWNLOAD_SECONDS, 5)
_UNASKED = _Allowance(Limit.JOIN_MIB, Limit.JOIN_SECONDS, 0)
# A pipeline has some thirty configs. Hundreds are a collection of models, or a whole project.
_MOST_UNASKED_FILES = 200


class _PastLimitError(TargetError):
    def __init__(self, limit: Limit, cause: str) -> None:
        super().__init__(str(limit.refusal(cause)))
        self.limit = limit


def snapshot_of_main_release(model: HubModel, request: Request) -> Snapshot | NotKnown:
    """Read a release that the user did not name: within small limits, and with no second try."""
    if sum(map(request.wanted, model.files)) > _MOST_UNASKED_FILES:
        return NotKnown(say("it has over {most} files of code, configs and docs", most=_MOST_UNASKED_FILES))
    try:
        return snapshot_of_hub(HubAddress(model.id, model.commit), request, model.files)
    except _PastLimitError as error:
        reason = say("its files are past the limit {limit}", limit=error.limit.variable)
        return NotKnown(reason, error.limit is Limit.JOIN_SECONDS)
    except TargetError as error:
        if isinstance(error.__cause__, OSError) and error.__cause__.filename:
            return NotKnown(say("the cache could not be written"), True)
        return _not_known(error.__cause__ or error)


def snapshot_of_hub(address: HubAddress, request: Request, listed: _Sizes | None = None) -> Snapshot:
    """Read a revision, asking the Hub only for what the cache lacks. `listed` is a main release's listing."""
    revision = request.ref or address.revision
    if revision is not None:
        check_ref(revision)
    url = f"{without_credentials(constants.ENDPOINT)}/{address.model}"
    allowance = _ASKED_FOR if listed is None else _UNASKED
    with open_cache(request, f"hf:{url}") as cache, bounded_waits(request.progress):
        model = _Model(address, revision, request, allowance)
        commit, sizes = model.listing(cache, listed)
        changed = cache.listing(f"{commit}-day")
        prefix = f"{address.subfolder}/" if address.subfolder else ""
        sizes = _under(prefix, sizes, address.model)
        listing = _walked(sizes)
        wanted = [path for path in listing.files if request.wanted(path)]
        bulky = _too_large(wanted, sizes, allowance)
        home = cache.commit_folder(commit, None)
        model.download([prefix + path for path in wanted if path not in bulky], commit, home, cache.scratch)
        present = {path: (home / prefix / path).stat().st_size for path in wanted if path not in bulky}
    reason = say("larger than {most} MiB, and not downloaded", most=largest_file_bytes() // 2**20)
    return Snapshot(
        home / prefix,
        name=address.model.rpartition("/")[2],
        files=tuple(SourceFile(path, present.get(path)) for path in sorted(set(listing.files) - bulky)),
        omitted=in_order([*listing.omitted, *(Omission(path, reason, is_python(path)) for path in bulky)]),
        url=url,
        ref=revision,
        commit=commit,
        committed=date.fromisoformat(changed.decode()) if changed else None,
        subfolder=address.subfolder,
        hub=HubListing(address.model, {path: size for path, size in sizes.items() if size is not None}),
    )


def metadata_of(model: str, revision: str | None, timeout: float) -> HubModel | NotKnown:
    """Ask once, with no retry."""
    try:
        return _described(_info(model, revision, None, timeout, retries=0), model)
    except Exception as error:  # noqa: BLE001 (the client's errors change between releases)
        return _not_known(error)


def _not_known(error: BaseException) -> NotKnown:
    """Why the Hub gave no answer, in words that hold no address."""
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return NotKnown(say("it is gated: accept its terms on the Hub, and log in"))
    if isinstance(error, errors.RevisionNotFoundError):
        return NotKnown(say("the Hub has no such revision"))
    if isinstance(error, errors.RepositoryNotFoundError | errors.DisabledRepoError) or status == 404:
        return NotKnown(say("it is not on the Hub, or is private"))
    if status:
        return NotKnown(
            say("the Hub answered HTTP {status}", status=status), status not in (400, 403, 410, 451)
        )
    if isinstance(error, ValueError | KeyError | TypeError | AttributeError):
        return NotKnown(say("HF_ENDPOINT did not answer like a Hub"), True)
    return NotKnown(say("the Hub could not be reached"), True)


def _info(model: str, revision: str | None, token: str | None, timeout: float, retries: int) -> ModelInfo:
    """What `HfApi.model_info` asks, which cannot retry."""
    at = f"/revision/{quote(revision, safe='')}" if revision else ""
    reply = http_backoff(
        "GET",
        f"{constants.ENDPOINT}/api/models/{model}{at}",
        params={"blobs": True},
        headers=headers_for(token),
        timeout=timeout,
        max_retries=retries,
        retry_on_exceptions=(),
        retry_on_status_codes=429 if retries else (),
    )
    hf_raise_for_status(reply)
    # The client's reading of a card's benchmark results logs warnings.
    fields = reply.json()
    card = fields.pop("cardData", None)
    info = ModelInfo(**fields)  # type: ignore[no-untyped-call]
    info.card_data = card
    if not is_commit_id(info.sha or ""):
        raise ValueError("the answer names no commit")
    return info


def _sizes(info: ModelInfo) -> _Sizes:
    return msgspec.convert({printable(file.rfilename): file.size for file in info.siblings or ()}, _Sizes)


def _described(info: ModelInfo, asked: str) -> HubModel:
    card: dict[str, object] = info.card_data if isinstance(info.card_data, dict) else {}
    tagged = [tag.removeprefix("license:") for tag in _texts(info.tags) if tag.startswith("license:")]
    return HubModel(
        id=info.id if is_model_id(info.id) else asked,
        commit=str(info.sha),
        licence=_first(card.get("license") or tagged),
        licence_name=_first(card.get("license_name")),
        base_models=tuple(filter(is_model_id, _texts(card.get("base_model")))),
        is_gated=bool(info.gated),
        files=_sizes(info),
        model_type=_first(info.config.get("model_type")) if isinstance(info.config, dict) else None,
    )


def _texts(value: object) -> list[str]:
    """A card's field holds one text or several, or whatever its author typed."""
    values = value if isinstance(value, list) else [value]
    return [printable(each)[:300] for each in values if isinstance(each, str)]


def _first(value: object) -> str | None:
    return next(iter(_texts(value)), None)


def _too_large(wanted: Iterable[str], sizes: _Sizes, allowance: _Allowance) -> set[str]:
    """The files to leave on the Hub. If the others are too much together, the model is refused."""
    most = largest_file_bytes()
    known = {path: sizes[path] or 0 for path in wanted}
    if sum(size for size in known.values() if size <= most) > allowance.size.in_bytes:
        raise _PastLimitError(allowance.size, _TOO_MUCH)
    return {path for path, size in known.items() if size > most}


def _under(prefix: str, sizes: _Sizes, model: str) -> _Sizes:
    found = {path.removeprefix(prefix): size for path, size in sizes.items() if path.startswith(prefix)}
    if prefix and not found:
        raise TargetError(f"{model} has no folder '{printable(prefix[:-1])}' at that revision.")
    return found


class _Model:
    """One model's side of the conversation with the Hub."""

    def __init__(
        self, address: HubAddress, revision: str | None, request: Request, allowance: _Allowance
    ) -> None:
        self._id, self._token, self._revision = address.model, address.token, revision
        self._request, self._allowance = request, allowance
        self._deadline = time.monotonic() + allowance.seconds.amount

    def listing(self, cache: Cache, listed: _Sizes | None) -> tuple[str, _Sizes]:
        """The commit, and each path with its size where the Hub gives one."""
        commit = self._revision or ""
        if not (is_commit_id(commit) and cache.listing(commit)):
            commit, sizes = self._ask(cache) if listed is None else (commit, listed)
            if not cache.listing(commit):
                cache.store_listing(commit, msgspec.json.encode(sizes | self._look_up(sizes, commit)))
        return commit, msgspec.json.decode(cache.listing(commit) or b"{}", type=_Sizes)

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _PastLimitError(self._allowance.seconds, "The download took more than {} s")

    def _ask(self, cache: Cache) -> tuple[str, _Sizes]:
        self._request.progress(f"Asking the Hub for {self._id}")
        with self._explained():
            info = _info(
                self._id, self._revision, self._token, self._request.timeout, self._allowance.retries
            )
            sizes = _sizes(info)
        if info.last_modified:
            cache.store_listing(f"{info.sha}-day", str(info.last_modified.date()).encode())
        return str(info.sha), sizes

    def _look_up(self, sizes: _Sizes, commit: str) -> _Sizes:
        """Mirrors may list no sizes. A file's headers give its size, with none of its content."""
        unsized = [path for path in _walked(sizes).files if sizes[path] is None]
        paths = [path for path in unsized if path.endswith(_WEIGHTS)][:_MOST_SIZE_LOOKUPS]
        paths += filter(self._request.wanted, unsized)

        def size_of(path: str) -> int | None:
            self._check_time()
            url = hf_hub_url(self._id, path, revision=commit)
            with self._explained():
                try:
                    return size_at(url, self._token, self._request.timeout, self._allowance.retries)
                except errors.HfHubHTTPError as error:
                    # The cache would keep the size as unknown.
                    if error.response.status_code >= 429 or isinstance(error, errors.GatedRepoError):
                        raise
                    return None  # if the file is needed, its download will say why

        with _threads() as threads:
            return dict(zip(paths, threads.map(size_of, paths), strict=True))

    def download(self, paths: Iterable[str], commit: str, home: Path, scratch: Path) -> None:
        """Put each file under `home`, whole or not at all."""
        absent = [path for path in paths if not os.path.lexists(home / path)]
        allowance, received = self._allowance, [0] * len(absent)

        def fetch(number: int, path: str) -> None:
            draft = scratch / str(number)
            with draft.open("wb") as file:
                for chunk in self._content(path, commit):
                    received[number] += file.write(chunk)
                    if sum(received) > allowance.size.in_bytes:  # the listed sizes may be absent, or untrue
                        raise _PastLimitError(allowance.size, _TOO_MUCH)
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            draft.replace(home / path)

        with _threads() as threads:
            for done, _ in enumerate(threads.map(fetch, range(len(absent)), absent), 1):
                self._request.progress(f"Downloading code, configs and docs: {done}/{len(absent)}")

    def _content(self, path: str, commit: str) -> Iterator[bytes]:
        """`hf_hub_download` can be held to neither a size nor a time."""
        with (
            self._explained(),
            http_stream_backoff(
                "GET",
                hf_hub_url(self._id, path, revision=commit),
                headers=headers_for(self._token),
                timeout=self._request.timeout,
                max_retries=self._allowance.retries,
            ) as reply,
        ):
            hf_raise_for_status(reply)
            for chunk in reply.iter_bytes():
                self._check_time()
                yield chunk

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TargetError:
            raise
        except Exception as error:  # the client's HTTP library, and so its errors, change between releases
            raise TargetError(_explanation(error, self._id, self._revision)) from error


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    """After a failure, what has not begun is dropped."""
    threads = ThreadPoolExecutor(_CONNECTIONS)
    try:
        yield threads
    finally:
        threads.shutdown(cancel_futures=True)


def _explanation(error: BaseException, model: str, revision: str | None) -> str:
    endpoint = without_credentials(constants.ENDPOINT)
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return f"{model} is gated: accept its terms at {endpoint}/{model}, then {_LOGIN}."
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{model} has no branch, tag or commit '{printable(revision or 'main')}'."
    if isinstance(error, errors.DisabledRepoError):
        return f"The Hub has disabled {model}."
    if isinstance(error, errors.EntryNotFoundError) and status:
        return f"{endpoint} lists a file of {model} that it does not serve."
    if status == 404 and revision and not isinstance(error, errors.RepositoryNotFoundError):
        return f"There is no model {model} with the revision '{printable(revision)}' at {endpoint}."
    if isinstance(error, errors.RepositoryNotFoundError) or status == 404:
        return f"There is no model {model} at {endpoint}. Check the name; if it is private, {_LOGIN}."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"HF_HUB_OFFLINE is set, so {model} cannot be read; unset it, or give a downloaded folder."
    if status in (401, 403):
        return (
            f"{endpoint} refused access to {model} (HTTP {status}). Check the name and your token; {_LOGIN}."
        )
    if status:
        return f"{endpoint} answered HTTP {status} for {model}; try again later."
    if isinstance(error, ValueError | KeyError | TypeError | AttributeError):
        return f"{endpoint} did not answer like a Hub; check HF_ENDPOINT and any proxy."
    cause = printable(str(error).partition("\n")[0][:120]).rstrip(".") or type(error).__name__
    return f"Cannot download {model} from {endpoint}: {cause}. Check the network and HF_ENDPOINT."


def _walked(paths: Iterable[str]) -> Listing:
    """The paths under the rules for a folder, less those that are unsafe to write."""
    folders: dict[str, dict[str, Kind]] = defaultdict(dict)
    unsafe = []
    for path in paths:
        parts = path.split("/")
        if "\\" in path or any(part in ("", ".", "..") or len(part.encode()) > 200 for part in parts):
            unsafe.append(Omission(path, say("its name is unsafe to write")))
            continue
        for depth, name in enumerate(parts, 1):
            folders["/".join(parts[: depth - 1])][name] = Kind.FILE if depth == len(parts) else Kind.FOLDER
    listing = walk(folders.__getitem__)
    listing.omitted += unsafe
    return listing
