"""Turns a snapshot into the facts of each readable file."""

import posixpath
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256

import msgspec

from valhalla.parse.concealment import without_secrets
from valhalla.parse.text import decode
from valhalla.records.errors import UnreadableFileError, ValhallaError
from valhalla.records.facts.files import Census, FileFacts, Format, ScannedFile, Unit
from valhalla.records.facts.manifests import IncludeKind, Voice
from valhalla.records.limits import Limit, largest_file_bytes
from valhalla.records.snapshot import Snapshot
from valhalla.records.text import Message, say
from valhalla.scan.cache import FactCache
from valhalla.scan.formats import format_of, reader_of
from valhalla.scan.sharing import Sharing
from valhalla.sources.names import on_disk

# Outputs make up most of a large notebook, and lock files are only searched.
_BULKY = (Format.NOTEBOOK, Format.LOCK, Format.TOKENIZER, Format.WEIGHT_INDEX)
# A worker reads about this much in the time that another takes to start.
_BYTES_PER_JOB = 200_000

# Nearly every recipe installs one of these.
_USUAL_MANIFESTS = ("requirements.txt", "pyproject.toml", "setup.py")

Extractor = Callable[[bytes, str], bytes]
_DECODER = msgspec.msgpack.Decoder(FileFacts)


def is_wanted(path: str) -> bool:
    """Whether a review may need the file's content. A requirements file can include any text file."""
    is_includable = path.lower().endswith((".txt", ".in")) and not _holds_data(path)
    return is_includable or format_of(path) is not None


def most_bytes(file_format: Format) -> int:
    """The size above which a file of this format is not read."""
    return largest_file_bytes() if file_format in _BULKY else Limit.FILE_MIB.in_bytes


def _holds_data(path: str) -> bool:
    return any(word in path.lower() for word in ("data", "vocab", "merges", "asset", "label", "list", "log"))


class Scanner:
    """Reads files through the cache, and through `extractor` on a miss."""

    def __init__(self, snapshot: Snapshot, extractor: Extractor, cache: FactCache | None = None) -> None:
        self._root = snapshot.root
        self._sizes = {file.path: file.size for file in snapshot.files if file.size is not None}
        self._extractor, self._cache = extractor, cache
        self._sharing = Sharing()

    def usual_manifests(self) -> list[ScannedFile]:
        """The lists at the root, where the code is large enough for their head start to count."""
        code = sum(size for path, size in self._sizes.items() if path.endswith(".py"))
        paths = [path for path in _USUAL_MANIFESTS if path in self._sizes] if code > _BYTES_PER_JOB else []
        return [self._scan_file(path, found) for path in paths if (found := format_of(path))]

    def scan(self, jobs: int, progress: Callable[[str], None]) -> dict[str, ScannedFile]:
        """Every file that has a reader, and every file that one of those includes, by path."""
        pending = {path: found for path in self._sizes if (found := format_of(path))}
        scanned: dict[str, ScannedFile] = {}
        threads = ThreadPoolExecutor(
            min(jobs, 1 + sum(map(self._sizes.__getitem__, pending)) // _BYTES_PER_JOB)
        )
        try:
            while pending:
                total = len(scanned) + len(pending)
                for file in self._start(threads, pending):
                    scanned[file.path] = file
                    progress(f"Reading files: {len(scanned)}/{total}")
                included = {path for name in pending for path in _included(scanned[name])}
                pending = dict.fromkeys(
                    sorted(included & self._sizes.keys() - scanned.keys()), Format.REQUIREMENTS
                )
            threads.shutdown()  # a process that has threads cannot be forked safely
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return dict(sorted(scanned.items()))

    def _start(self, threads: ThreadPoolExecutor, formats: dict[str, Format]) -> Iterator[ScannedFile]:
        try:
            return threads.map(self._scan_file, formats, formats.values())
        except RuntimeError as error:
            raise ValhallaError(
                "Cannot start a thread: the limit on memory or processes is too low. Try --jobs 1."
            ) from error

    def _scan_file(self, path: str, file_format: Format) -> ScannedFile:
        data = None
        try:
            data = self._read(path, file_format)
            digest = sha256(data).digest()
            facts, is_clean = self._facts(data, digest, path, file_format)
            self._sharing.apply(facts)
            return ScannedFile(path, file_format, facts, digest if is_clean else b"")
        except UnreadableFileError as error:
            reason = error.reason
        except MemoryError:
            data, reason = None, say("too large for the memory that is left")
        census = _counted(data, file_format, reason) or _guessed(reason, file_format, self._sizes[path])
        return ScannedFile(path, file_format, FileFacts(unread=census))

    def _read(self, path: str, file_format: Format) -> bytes:
        most = most_bytes(file_format)
        if self._sizes[path] > most:
            raise UnreadableFileError(say("larger than {most} MiB", most=most // 2**20))
        try:
            return on_disk(self._root, path).read_bytes()
        except OSError as error:
            raise UnreadableFileError(say("cannot be opened: {cause}", cause=str(error.strerror))) from error

    def _facts(self, data: bytes, digest: bytes, path: str, file_format: Format) -> tuple[FileFacts, bool]:
        """The facts, and whether the file is known to hold no secret."""
        cache = self._cache
        key, is_clean = cache.file_key(path, file_format, digest, lambda: data) if cache else ("", False)
        if cache and (stored := cache.get(key)):
            with suppress(UnreadableFileError):
                return _decoded(stored), is_clean
        # No reader sees a secret, so none can pass one on.
        safe = data if is_clean else without_secrets(data, path, file_format)
        encoded = self._extractor(safe, reader_of(path) or file_format)
        facts = _decoded(encoded)
        if cache:
            cache.put(key, encoded)
        return facts, safe == data


def _decoded(encoded: bytes) -> FileFacts:
    try:
        return _DECODER.decode(encoded)
    except (msgspec.DecodeError, RecursionError) as error:  # a reader put a wrong type in a record
        reason = say("its analysis crashed ({error})", error=type(error).__name__)
        raise UnreadableFileError(reason) from error


def _included(file: ScannedFile) -> list[str]:
    includes = file.facts.manifest.includes if file.facts.manifest else ()
    folder = posixpath.dirname(file.path)
    return [
        posixpath.normpath(posixpath.join(base, include.path))
        for include in includes
        if include.kind is not IncludeKind.PROJECT and "version" not in include.path.lower()
        for base in ([folder] if include.voice is Voice.LISTED else [folder, ""])
    ]


def _counted(data: bytes | None, file_format: Format, reason: Message) -> Census | None:
    """Count in the text, since a guess by size would let a short, bad file gain from a crash."""
    from valhalla.parse.readers import census  # only after a failure: the readers are slow to import

    with suppress(UnreadableFileError, MemoryError):
        return None if data is None else census(decode(data), file_format, reason)
    return None


def _guessed(reason: Message, file_format: Format, size: int) -> Census:
    """With no text to count in, assume one unit of each kind per 2 kB."""
    guess = size // 2000 + 1
    units = {}
    if file_format.is_code:
        units = {Unit.MODULE: 1} | dict.fromkeys((Unit.FUNCTION, Unit.IMPORT, Unit.HANDLER, Unit.LOAD), guess)
    if file_format.is_manifest:
        units[Unit.DECLARATION] = size // 20 + 1
    return Census(reason, units)
