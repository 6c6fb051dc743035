"""The dependencies, the package and the tests, in words."""

from collections.abc import Iterator, Sequence

from valhalla.records.answers.footing import Bound, Footing, Packaging, Required
from valhalla.records.places import WHOLE_REPO, Evidence
from valhalla.records.review import Review
from valhalla.records.text import Message, listing, say
from valhalla.report.answers.row import Row, Tone

_NAMED = 3  # of each kind, so that the line fits two rows of a terminal


def rows(review: Review) -> list[Row]:
    """None for a review that did not ask."""
    if not (footing := review.answers.footing if review.answers else None):
        return []
    return [row for row in (_dependencies(footing), _package(footing), _tests(footing)) if row]


def _dependencies(footing: Footing) -> Row:
    label, required = say("Dependencies"), footing.required
    if not required:
        word, why = say("not declared"), say("no manifest or install command names a package")
        if not footing.is_whole:
            word, why = say("unknown"), say("the manifest computes them, or takes them from elsewhere")
        return Row(
            "dependencies", label, word, Tone.CARE if footing.is_whole else Tone.UNKNOWN, Evidence(why)
        )
    exact = sum(each.bound is Bound.EXACT for each in required)
    word = say("{exact} of {total} pinned", exact=exact, total=len(required))
    if footing.is_locked:
        word = say("locked")
    first, *rest = _clauses(footing)
    for clause in rest:
        first = say("{first}; {second}", first=first, second=clause)
    where = footing.lock if footing.lock and footing.is_locked else required[0].location
    details = tuple(Evidence(_named([each]), each.location) for each in required)
    tone = Tone.PLAIN if footing.is_locked or exact == len(required) else Tone.CARE
    return Row("dependencies", label, word, tone, Evidence(first, where), details)


def _clauses(footing: Footing) -> Iterator[Message]:
    """What binds the adopter's own environment, what may move, and what makes the install hard."""
    from_index = [each for each in footing.required if not each.is_from_address]
    if held := [each for each in from_index if each.bound is not Bound.OPEN]:
        yield say("holds you to {names}", names=_named(held))
    if footing.is_locked:
        yield say("the install reads a lock file")
    elif moving := [each.name for each in from_index if each.bound is Bound.OPEN]:
        yield say("no upper bound on {names}", names=listing(moving, _NAMED))
    if footing.lock and not footing.is_locked:
        yield say("the install does not read {path}", path=footing.lock.path)
    addressed = [each for each in footing.required if each.is_from_address]
    if loose := [each.name for each in addressed if each.bound is Bound.OPEN and not footing.is_locked]:
        yield say("{names} from git or a URL, unpinned", names=listing(loose, 2))
    elif addressed:
        yield say("{names} from git or a URL", names=listing((each.name for each in addressed), 2))
    if compiled := [each.name for each in footing.required if each.needs_nvcc]:
        yield say("{names} to compile with nvcc", names=listing(compiled, 2))
    if not footing.is_whole:
        yield say("a manifest computes more")


def _named(required: Sequence[Required]) -> Message:
    """A floor reads better before its cap."""
    ranges = (",".join(sorted(each.versions.split(","), reverse=True)) for each in required)
    return listing((each.name + span for each, span in zip(required, ranges, strict=True)), _NAMED)


def _package(footing: Footing) -> Row | None:
    if footing.packaging is None:
        return None
    word, how = {
        Packaging.PUBLISHED: (
            say("published"),
            say("the docs install `{name}` by name", name=footing.package),
        ),
        Packaging.FROM_CLONE: (say("from source"), say("pip can install it from a clone")),
        Packaging.PART: (say("a part only"), say("most of the core code lies outside the package")),
        Packaging.NONE: (say("none"), say("pip cannot install it, so you run or copy the files of a clone")),
    }[footing.packaging]
    if footing.python:
        how = say("{how}, for Python {versions}", how=how, versions=footing.python)
    return Row("package", say("Package"), word, Tone.PLAIN, Evidence(how, footing.package_at or WHOLE_REPO))


def _tests(footing: Footing) -> Row | None:
    if footing.tests is None:
        return None
    if not footing.tests:
        why = say("no test checks anything")
        if footing.other_tests:
            why = say("only another project inside the repo has tests")
        elif footing.has_ci is False:
            why = say("no test checks anything, and there is no CI")
        return Row("tests", say("Tests"), say("none"), Tone.CARE, Evidence(why))
    word = say("{count:test/tests}", count=footing.tests)
    if footing.tested_at:
        return Row("tests", say("Tests"), word, Tone.GOOD, Evidence(say("CI runs tests"), footing.tested_at))
    why = say("only a subfolder was reviewed") if footing.has_ci is None else say("no CI step runs them")
    return Row("tests", say("Tests"), word, Tone.PLAIN, Evidence(why, footing.tests_at or WHOLE_REPO))
