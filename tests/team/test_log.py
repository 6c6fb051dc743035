from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import asdict, replace

from tests.conftest import ROOT
from tests.team.repos import FILES, MODEL, SECOND_LOAD, finding_of
from valhalla.records.errors import ValhallaError
from valhalla.records.notes import Judgement, NoteState, Observation, Reply
from valhalla.records.places import Evidence, Location
from valhalla.records.review import Review
from valhalla.records.terms import Dimension, Severity
from valhalla.records.text import say
from valhalla.report.formats import render_report
from valhalla.team import anchors, authoring
from valhalla.team.log import with_notes
from valhalla.team.rescoring import team_score


def verdict(review, rule, judgement=Judgement.FALSE_ALARM, author="one", reason="Because."):
    return authoring.signed(
        authoring.verdict_on(review, finding_of(review, rule).id, judgement, reason), review, author
    )


def states(review, *notes):
    return [logged.state for logged in with_notes(review, notes).team.notes]


@pytest.mark.parametrize(
    ("model", "state"),
    [
        ("# moved\n\n" + MODEL.replace("load(file)", "load( file )"), NoteState.CURRENT),
        (MODEL.replace("load(file)", "load(download(file))"), NoteState.CHANGED),
        (MODEL.replace("pickle.load(file)", "file.read()"), NoteState.VANISHED),
    ],
)
def test_a_verdict_counts_while_its_evidence_stands(before, reviewed, model, state):
    team = with_notes(
        reviewed(FILES | {"net/model.py": model}, snippets=False), [verdict(before, "unsafe-load")]
    ).team
    assert [logged.state for logged in team.notes] == [state]
    assert bool(team.waived) == (team.score is not None) == (state is NoteState.CURRENT)


def test_a_verdict_does_not_cover_a_further_place(before, reviewed):
    later = reviewed(FILES | {"legacy/other.py": "import requests\n"})
    assert finding_of(later, "dependency-undeclared").related
    assert states(later, verdict(before, "dependency-undeclared")) == [NoteState.CHANGED]


def test_a_finding_that_nobody_looked_for_is_not_stale(before, reviewed):
    note = verdict(before, "unsafe-load")
    assert states(reviewed(FILES, dimensions=[Dimension.TESTING]), note) == [NoteState.NOT_ASSESSED]
    assert states(reviewed(FILES | {"net/model.py": "def ("}), note) == [NoteState.NOT_ASSESSED]


def test_a_verdict_stays_with_its_repo(before):
    def at(url):
        return replace(before, target=replace(before.target, url=url))

    note = verdict(at("https://example.invalid/a/net"), "tests-missing")
    assert states(at("git@example.invalid:A/Net.git"), note) == [NoteState.CURRENT]
    assert states(at("https://example.invalid/b/net"), note) == [NoteState.OTHER_REPO]
    assert states(at("https://example.invalid/a/other"), note) == [NoteState.OTHER_REPO]


def test_disagreement_second_thoughts_and_withdrawal(before):
    waiver, objection = (
        verdict(before, "unsafe-load"),
        verdict(before, "unsafe-load", Judgement.CONFIRMED, "two"),
    )
    team = with_notes(before, [waiver, objection]).team
    assert [logged.is_disputed for logged in team.notes] == [True, True]
    assert (team.waived, team.score.total) == ((), before.score.total)

    rethought = verdict(before, "unsafe-load", Judgement.ACCEPTED, "two")
    assert states(before, waiver, objection, rethought)[1] is NoteState.REPLACED
    assert with_notes(before, [waiver, objection, rethought]).team.score.total > before.score.total

    taken_back = authoring.signed(authoring.withdrawal_of([waiver], waiver.id, "Wrong file."), before, "one")
    noted = with_notes(before, [waiver, taken_back])
    assert (noted.team.notes[0].state, noted.team.waived) == (NoteState.WITHDRAWN, ())
    assert "Withdrawn by one: Wrong file." in render_report(noted, "markdown")


@pytest.mark.parametrize("sample", ["healthy", "neglected", "overgrown"])
def test_the_saved_review_holds_all_that_the_score_needs(reviewed, sample):
    review = msgspec.json.decode(render_report(reviewed(ROOT / "sample_repos" / sample), "json"), type=Review)
    untouched = team_score(review, ())
    assert (untouched.total, untouched.dimensions) == (review.score.total, review.score.dimensions)
    assert team_score(review, {finding.id for finding in review.findings}).total == 100


def test_a_dimension_with_no_waiver_keeps_its_score_however_coarsely_it_was_saved(reviewed):
    review = reviewed(ROOT / "sample_repos" / "overgrown")
    coarse = tuple(replace(rule, failed=round(rule.failed)) for rule in review.score.rules)
    review = replace(review, score=replace(review.score, rules=coarse))
    team = team_score(review, {f.id for f in review.findings if f.dimension is Dimension.TESTING})
    assert team.dimensions == review.score.dimensions | {Dimension.TESTING: 100}


def test_waiving_a_finding_scores_like_fixing_it(reviewed):
    files = FILES | {"requirements.txt": "torch>=2\nrequests\n"}
    review, fixed = reviewed(files), reviewed(files | {"requirements.txt": "torch>=2\nrequests>=2\n"})
    waived = [f.id for f in review.findings if (f.rule, f.subject) == ("dependency-unpinned", "requests")]
    score = team_score(review, waived)
    assert score.dimensions == fixed.score.dimensions != review.score.dimensions
    assert score.total == fixed.score.total


def test_accepting_no_tests_leaves_testing_unjudged(before):
    score = with_notes(before, [verdict(before, "tests-missing", Judgement.ACCEPTED)]).team.score
    assert score.dimensions[Dimension.TESTING] is None


@pytest.mark.parametrize(
    ("old", "line", "new", "expected"),
    [
        ("a b c", 2, "x y b", 3),
        ("a b c", 2, "a B c", None),
        ("a b c", 2, "x y z b q a b c", 7),
        ("a b pass c d e f pass g h", 8, "z a b pass c d e f pass g h", 9),
        ("a b pass c d e f pass g h", 8, "a b pass c d e f raise g h", None),
    ],
)
def test_a_cited_line_is_followed_and_never_mistaken_for_its_twin(old, line, new, expected):
    place = Location("f", line)
    seen = anchors.sighting_of(place, anchors.anchor_at(place, {"f": old.split()}), {"f": new.split()})
    assert (seen.state, seen.location) == (
        (NoteState.CURRENT, Location("f", expected)) if expected else (NoteState.CHANGED, None)
    )


def test_a_note_that_a_review_never_saw_is_not_called_current(before, reviewed):
    note = authoring.signed(Observation("x", "y", Severity.LOW, Location("net/model.py", 8)), before, "one")
    assert states(before, note) == [NoteState.CURRENT]
    assert states(reviewed(FILES | {"net/model.py": MODEL + SECOND_LOAD}), note) == [NoteState.UNCHECKED]


def test_an_answer_goes_stale_with_the_items_evidence(before):
    def with_item(standing, line, key="kv-memory"):
        evidence = (Evidence(say("seen"), Location("config.json", line)),)
        item = SimpleNamespace(key=key, claim=say("claim"), standing=standing, evidence=evidence)
        listed = msgspec.defstruct("Listed", [("deployment", object, None)], bases=(Review,), kw_only=True)
        return listed(**asdict(before) | {"deployment": SimpleNamespace(checklist=(item,))})

    review = with_item("open", 1)
    note = authoring.signed(authoring.answer_to(review, "kv-memory", Reply.MET, "Measured."), review, "one")
    assert states(with_item("open", 9), note) == [NoteState.CURRENT]
    assert states(with_item("contradicted", 1), note) == [NoteState.CHANGED]
    assert states(with_item("open", 1, "other"), note) == [NoteState.VANISHED]
    assert "Answer to `kv-memory`: Measured." in render_report(with_notes(before, [note]), "markdown")
    with pytest.raises(ValhallaError, match="Did you mean kv-memory"):
        authoring.answer_to(review, "kv-memry", Reply.MET, "x")


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_a_notes_text_stays_text(before, format):
    hostile = "<script>x</script> [a](b)\n# c \x1b[2J https://me:hunter2@example.invalid"
    note = verdict(before, "unsafe-load", author=hostile, reason=hostile)
    text = render_report(with_notes(before, [note]), format)
    assert "example.invalid" in text
    assert not any(piece in text for piece in ("<script>x", "\n# c", "\x1b", "hunter2"))
    assert b"hunter2" not in msgspec.json.encode(note)


RENAMED = {path.replace("model", "network"): text for path, text in FILES.items()}


def test_a_verdict_points_into_a_renamed_file_and_waives_nothing_there(before, reviewed):
    note = verdict(before, "unsafe-load")
    team = with_notes(reviewed(RENAMED), [note]).team
    assert (team.notes[0].state, team.notes[0].location) == (
        NoteState.CHANGED,
        Location("net/network.py", 13),
    )
    assert team.waived == ()
    assert states(reviewed(RENAMED | {"net/model.py": "x = 1\n"}), note) == [NoteState.VANISHED]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (RENAMED | {"net/network.py": "# moved\n" + MODEL}, Location("net/network.py", 9)),
        (RENAMED | {"net/copy.py": MODEL}, None),
        (RENAMED | {"net/network.py": "def double(x):\n    return x * 2\n"}, None),
    ],
)
def test_an_entry_follows_a_renamed_file_only_where_one_fits(before, write_repo, files, expected):
    place = Location("net/model.py", 8)
    anchor = authoring.checked_anchor(before, place, str(write_repo(FILES)))
    note = authoring.signed(Observation("Doubles.", "Overflow.", Severity.LOW, place, anchor), before, "one")
    seen = anchors.sightings_in(str(write_repo(files)), None, None, [note])[note.id]
    assert (seen.state, seen.location) == (NoteState.CURRENT if expected else NoteState.VANISHED, expected)
