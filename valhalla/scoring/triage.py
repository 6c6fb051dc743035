"""The five scouting points, answered from what the rules found."""

from collections.abc import Mapping, Sequence

from valhalla.analyses.repo import Repo
from valhalla.probes.outcome import Outcome
from valhalla.probes.tally import Tally
from valhalla.program.files import folder_of
from valhalla.records.answers import Answers
from valhalla.records.places import Evidence
from valhalla.records.review import Answer, Finding, Folder, Layout, ScoutingPoint, Triage
from valhalla.records.terms import Dimension, RepoKind, Zone
from valhalla.records.text import Message, listing, say
from valhalla.scoring.advice import advised
from valhalla.scoring.release_triage import Reply, release_replies

# More folders or loose files than this cannot be taken in within a minute.
_MOST_PLACES = 8
_MOST_LOOSE_FILES = 12  # these four: what a newcomer takes in within the minute allowed
_MOST_ENTRY_FOLDERS = 4
_MOST_MIXED_TOOLS = 3
# Long docs say "because" a few times by chance.
_WORDS_PER_REASON = 800
_SYSTEMATIC_TESTS = 5
# An unfinished rule has found no fault, which must not read as a yes or a no.
_DRAWS_ON = {
    "reasons": ("reasons-missing-in-docs",),
    "versions": (
        "dependency-unpinned",
        "environment-unlocked",
        "manifest-missing",
        "python-range-missing",
        "device-conditions-missing",
    ),
    "checks": ("input-unchecked",),
    "tests": ("tests-missing", "test-layout", "ci-tests-missing"),
}


def triage_of(
    repo: Repo,
    layout: Layout | None,
    outcomes: Mapping[str, Outcome],
    findings: Sequence[Finding],
    answers: Answers,
) -> Triage:
    """Answer the five questions, and advise on a full review."""
    tallies = {rule: outcome.tally for rule, outcome in outcomes.items()}
    replies = {
        "layout": (
            say("Can you name the entry, config and tool folders within a minute?"),
            _layout(repo, layout),
        ),
        "reasons": (say("Do the README and docs say why, or only how?"), _reasons(repo, tallies)),
        "versions": (
            say("Are versions locked, and the Python range and device stated?"),
            _versions(repo, tallies, findings),
        ),
        "checks": (say("Do `except`, `assert` and `raise` reach the core paths?"), _checks(repo, tallies)),
        "tests": (say("Do the tests' names and layout show a system?"), _tests(repo, tallies)),
    }
    for key, rules in _DRAWS_ON.items():
        if causes := [
            cause for rule in rules if outcomes[rule].has_crashed for cause in tallies[rule].unknowns
        ]:
            replies[key] = replies[key][0], (Answer.UNKNOWN, causes)
    if repo.release.evidence:
        replies = release_replies(repo, tallies)
    points = tuple(
        ScoutingPoint(key, question, answer, tuple(evidence))
        for key, (question, (answer, evidence)) in replies.items()
    )
    return advised(points, findings, answers)


def _answer(passed: Sequence[bool]) -> Answer:
    if not passed:
        return Answer.UNKNOWN
    return Answer.YES if all(passed) else Answer.PARTLY if any(passed) else Answer.NO


def _told(tally: Tally, most: int = 1) -> list[Evidence]:
    """What a rule has to say: its faults, its praise, or why it cannot tell."""
    faults = [Evidence(fault.observation, fault.site.location) for fault in tally.faults]
    return [*faults, *tally.strengths, *tally.unknowns][:most]


def _layout(repo: Repo, layout: Layout | None) -> Reply:
    if layout is None:
        return Answer.UNKNOWN, [Evidence(say("The layout could not be worked out."))]
    if not repo.code:
        return Answer.UNKNOWN, [Evidence(say("There is no readable Python code."))]
    roles = [
        (say("Core"), layout.core),
        (say("Entry"), layout.entry),
        (say("Config"), layout.config),
        (say("Tools"), layout.tools),
    ]
    evidence = [_folders(role, folders) for role, folders in roles]
    doubts = _layout_doubts(repo, layout)
    answer = Answer.NO if len(doubts) >= 3 else Answer.PARTLY if doubts else Answer.YES
    return answer, [*evidence, *map(Evidence, doubts)]


def _layout_doubts(repo: Repo, layout: Layout) -> list[Message]:
    """What would keep a newcomer searching."""
    doubts = []
    loose = sum("/" not in path for path in repo.code)
    tops = {folder.path.partition("/")[0] for folder in (*layout.core, *layout.entry, *layout.tools)}
    with_core = {folder_of(file.path) or "." for file in repo.core}
    mixed = max((folder.files for folder in layout.tools if folder.path in with_core), default=0)
    is_library = repo.profile.kind is RepoKind.LIBRARY
    if not layout.entry and not is_library:
        doubts.append(say("No script or command is a way in."))
    if loose > _MOST_LOOSE_FILES:
        doubts.append(say("{count} Python files lie loose in the root.", count=loose))
    if len(tops) > _MOST_PLACES:
        doubts.append(say("The code is spread over {count} top-level folders.", count=len(tops)))
    if len(layout.entry) > _MOST_ENTRY_FOLDERS and not is_library:
        doubts.append(say("Entry scripts are spread over {count} folders.", count=len(layout.entry)))
    if mixed > _MOST_MIXED_TOOLS:
        doubts.append(say("{count} tools and demos share a folder with core code.", count=mixed))
    return doubts


def _folders(role: Message, folders: Sequence[Folder]) -> Evidence:
    if not folders:
        return Evidence(say("{role}: none found.", role=role))
    names = listing((f"{folder.path}/" for folder in folders), 3)
    return Evidence(say("{role}: {names}.", role=role, names=names), folders[0].example)


def _reasons(repo: Repo, tallies: Mapping[str, Tally]) -> Reply:
    tally = tallies["reasons-missing-in-docs"]
    evidence, sections = _told(tally), len(repo.docs.reasons())
    words = sum(page.words for _, page in repo.docs.pages)
    is_a_habit = sections * _WORDS_PER_REASON >= words
    if tally.is_clean and not is_a_habit:
        evidence.append(Evidence(say("That is one in every {words:word/words}.", words=words // sections)))
    return _answer([sections > 0, tally.is_clean and is_a_habit]), evidence


def _versions(repo: Repo, tallies: Mapping[str, Tally], findings: Sequence[Finding]) -> Reply:
    is_library = repo.profile.kind is RepoKind.LIBRARY
    pins = tallies["dependency-unpinned" if is_library else "environment-unlocked"]
    fixed, total = pins.passed.total(), pins.passed.total() + pins.failed.total()
    passed, evidence = [], []
    if total:
        message = say(
            "{fixed} of {total:package has/packages have} an exact version.", fixed=fixed, total=total
        )
        if is_library:
            message = say(
                "{fixed} of {total:package has/packages have} a version range.", fixed=fixed, total=total
            )
        passed.append(fixed >= 0.8 * total)
        evidence.append(Evidence(message, next(iter(repo.environments.runtime.values()))[0].site.location))
        if not is_library and fixed < total:  # one package that moves is enough to break the pinned ones
            passed.append(False)
            evidence += _told(pins)
    elif tallies["manifest-missing"].faults:
        passed.append(False)
        evidence += _told(tallies["manifest-missing"])
    for tally in (tallies["python-range-missing"], tallies["device-conditions-missing"]):
        passed += [tally.passed.total() > 0] if tally.passed.total() or tally.failed.total() else []
        evidence += _told(tally)
    if broken := [f for f in findings if f.dimension is Dimension.DEPENDENCIES and f.is_breakage]:
        passed.append(False)
        evidence.append(Evidence(broken[0].wording.observation, broken[0].location))
    return _answer(passed), evidence or [Evidence(say("There is no readable Python code."))]


def _checks(repo: Repo, tallies: Mapping[str, Tally]) -> Reply:
    tally = tallies["input-unchecked"]
    ratios = tally.ratios().values()
    checked, total = sum(ratio.count for ratio in ratios), sum(ratio.of for ratio in ratios)
    if not total:
        return Answer.UNKNOWN, tally.unknowns or [
            Evidence(say("There is no sizeable core module to look at."))
        ]
    evidence = [*tally.strengths[:1], *_told(tally, 2)]
    counts = repo.density(lambda python: len(python.handlers) + len(python.asserts) + len(python.raises))
    core = [ratio for zone, ratio in counts.items() if zone.is_core]
    message = say(
        "They occur {core:time/times} in {core_lines:line/lines} of core code, and {tools:time/times} in "
        "{tool_lines:line/lines} of tools and examples.",
        core=sum(ratio.count for ratio in core),
        core_lines=sum(ratio.of for ratio in core),
        tools=counts[Zone.TOOLS].count,
        tool_lines=counts[Zone.TOOLS].of,
    )
    answer = _answer([checked >= 0.7 * total, checked >= 0.3 * total])
    return answer, [Evidence(message), *{entry.message.text: entry for entry in evidence}.values()]


def _tests(repo: Repo, tallies: Mapping[str, Tally]) -> Reply:
    present, layout, ci = tallies["tests-missing"], tallies["test-layout"], tallies["ci-tests-missing"]
    if not present.passed.total():
        reason = _told(present) or [Evidence(say("There is no readable Python code."))]
        return Answer.NO if present.faults else Answer.UNKNOWN, reason
    is_orderly = layout.passed.total() >= 4 * layout.failed.total()
    answer = _answer([True, is_orderly, len(repo.suite.real) >= _SYSTEMATIC_TESTS, not ci.faults])
    return answer, [*_told(present), *_told(layout), *_told(ci)]
