"""Makes notes, checked against the review that they are about."""

import difflib
import getpass
import posixpath
import secrets
import subprocess
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from valhalla.records.errors import TargetError, ValhallaError
from valhalla.records.notes import (
    NOTES_VERSION,
    Anchor,
    ChecklistAnswer,
    Decision,
    Entry,
    FindingVerdict,
    Judgement,
    Note,
    Reply,
    Withdrawal,
)
from valhalla.records.places import Location
from valhalla.records.review import Review
from valhalla.records.secrets import masked_throughout
from valhalla.team.anchors import anchor_at, read_sources
from valhalla.team.log import basis_of, checklist_of, item_digest

_SHORTEST_PREFIX = 4


def signed(entry: Entry, review: Review, author: str | None) -> Note:
    """A note as it is stored. Credentials are masked first, since the file is shared."""
    note = Note(
        version=NOTES_VERSION if isinstance(entry, Decision) else 1,
        id=secrets.token_hex(4),
        author=_default_author() if author is None else author.strip(),
        time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        entry=entry,
        url=review.target.url,
        commit=review.target.commit,
        basis=basis_of(review),
    )
    try:
        msgspec.json.encode(note)
        return masked_throughout(note)
    except UnicodeError as error:
        raise ValhallaError("The note holds bytes that are not UTF-8 text.") from error
    except msgspec.ValidationError as error:
        field = str(error).rpartition(".")[2].strip("`")
        raise ValhallaError(f"The note's {field} is empty.") from error


def _default_author() -> str:
    with suppress(OSError, subprocess.SubprocessError):
        asked = subprocess.run(["git", "config", "user.name"], capture_output=True, timeout=10, check=False)
        if name := asked.stdout.decode(errors="replace").strip():
            return name
    with suppress(OSError, KeyError):
        return getpass.getuser()
    raise ValhallaError("Say who you are with --author.")


def verdict_on(review: Review, finding_id: str, verdict: Judgement, reason: str) -> FindingVerdict:
    """A verdict on the finding with this id, or with an id that starts so."""
    findings = {finding.id: finding for finding in review.findings}
    found = findings[_one_of(findings, finding_id, "finding", "The report gives the id of each.")]
    if not found.digest:
        raise ValhallaError("This review was saved without what a verdict needs; review the repo again.")
    return FindingVerdict(
        verdict,
        reason,
        found.id,
        found.rule,
        found.subject,
        found.location,
        found.wording.observation,
        found.digest,
    )


def answer_to(review: Review, key: str, answer: Reply, text: str) -> ChecklistAnswer:
    """An answer to the checklist item with this key."""
    items = checklist_of(review)
    if not items:
        raise ValhallaError("This review has no deployment checklist.")
    if key not in items:
        close = difflib.get_close_matches(key, items)
        hint = f"Did you mean {' or '.join(close)}?" if close else f"Choose from {', '.join(items)}."
        raise ValhallaError(f"There is no checklist item {key!r}. {hint}")
    return ChecklistAnswer(key, answer, text, items[key].claim, item_digest(items[key]))


def withdrawal_of(notes: Sequence[Note], note_id: str, reason: str) -> Withdrawal:
    """Takes back the note with this id."""
    ids = [note.id for note in notes if not isinstance(note.entry, Withdrawal)]
    return Withdrawal(_one_of(ids, note_id, "note", "`valhalla note list` gives the id of each."), reason)


def _one_of(ids: Collection[str], start: str, noun: str, hint: str) -> str:
    fitting = [name for name in ids if name.startswith(start)] if len(start) >= _SHORTEST_PREFIX else []
    if len(fitting) > 1:
        raise ValhallaError(f"{start!r} starts the ids of {len(fitting)} {noun}s; give more of it.")
    if not fitting:
        raise ValhallaError(f"There is no {noun} with the id {start!r}. {hint}")
    return fitting[0]


def checked_anchor(review: Review, place: Location, repo: str | None, cache: bool = True) -> Anchor | None:
    """Check a citation at the reviewed commit: in `repo`, or else at the review's URL."""
    target = review.target
    # A review may be of one folder of a repo, and `repo` may be that folder or the whole.
    paths = [posixpath.join(target.subfolder or "", place.path), place.path][: 2 if repo else 1]
    if repo:
        snapshot, sources = read_sources(repo, None, paths, cache)
        if target.commit and snapshot.commit and snapshot.commit != target.commit:
            _, sources = read_sources(repo, target.commit, paths, cache)
    elif target.url and target.commit:
        try:
            _, sources = read_sources(target.url, target.commit, paths, cache)
        except TargetError as error:
            raise TargetError(f"{error} To check the line in a local copy, give it with --repo.") from error
    else:
        raise ValhallaError("Give the reviewed folder with --repo, so that the cited line can be checked.")
    found = next((path for path in paths if path in sources), None)
    return anchor_at(place, {place.path: sources[found]} if found else {})
