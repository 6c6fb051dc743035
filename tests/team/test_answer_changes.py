import pytest
from msgspec.structs import replace

from tests.conftest import ROOT
from tests.team.answered import answered
from tests.team.repos import FILES
from valhalla.records.notes import Judgement
from valhalla.records.terms import Dimension, Severity
from valhalla.report.formats import as_text, render_report
from valhalla.report.team_formats import diff_texts
from valhalla.report.team_terminal import diff as shown
from valhalla.team.authoring import signed, verdict_on
from valhalla.team.diff import diff
from valhalla.team.log import with_notes
from valhalla.team.pass_mark import against_baseline, failed_gates
from valhalla.team.quotations import without_snippets


def failures(old, new):
    return " ".join(message.text for message in failed_gates(against_baseline(new, old), 1, None))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ({}, {"code": "non-commercial"}, "README.md:1: Code licence"),
        ({}, {"weights": "unknown"}, "Weights"),
        ({"weights": "attribution"}, {"weights": "user-cap"}, "It says user-cap."),
        ({"other": "non-commercial"}, {"other": "non-commercial", "weights": "user-cap"}, "Weights"),
        ({}, {"other": "non-commercial"}, "lab/vocoder"),
        ({}, {"gpus": {"T4": "does not fit"}}, "T4: fits → does not fit"),
        ({}, {"gpus": {"T4": "unknown"}}, "T4: fits → unknown"),
        ({}, {"starts": "install-fails"}, "install fails"),
        ({}, {"starts": "offline", "code": "unknown"}, "Code"),
        ({}, {"starts": "offline", "weights": "non-commercial"}, "Weights"),
    ],
)
def test_a_worse_answer_fails_a_gated_run_by_name(before, old, new, named):
    old, new = answered(before, **old), answered(before, **new)
    assert "1 answer is worse" in failures(old, new)
    assert named in failures(old, new)
    assert not failures(new, new)
    assert not list(failed_gates(against_baseline(new, old), None, None))


@pytest.mark.parametrize(
    ("old", "new", "is_shown"),
    [
        ({"weights": "non-commercial"}, {}, True),
        ({}, {"advisories": 7}, True),
        ({}, {"other": "unknown"}, True),
        ({"gpus": {"T4": "does not fit"}}, {"gpus": {"T4": "unknown"}}, True),
        ({}, {"gpus": {"L4": "does not fit"}}, False),
        (
            {},
            {"starts": "offline", "weights": "unknown", "gpus": {"T4": "unknown"}, "advisories": None},
            False,
        ),
    ],
)
def test_what_does_not_fail(before, old, new, is_shown):
    old, new = answered(before, **old), answered(before, **new)
    assert not failures(old, new)
    assert bool(diff(old, new).answers) == is_shown


@pytest.mark.parametrize(
    ("was", "now", "code", "commit", "fails"),
    [
        ("Apache-2.0", "CC-BY-NC-4.0", "non-commercial", "b", True),
        ("Apache-2.0", None, "unknown", "b", True),
        ("Apache-2.0", "MIT", "yes", "b", False),
        ("CC BY-NC 4.0", "CC-BY-NC-4.0", "non-commercial", "b", False),
        ("Lab License", "Lab Research License", "research-only", "a", False),
    ],
)
def test_an_old_baseline_is_compared_on_its_licence(before, was, now, code, commit, fails):
    old = replace(answered(before, licence=was, commit="a"), answers=None)
    said = failures(old, answered(before, code=code, weights="non-commercial", licence=now, commit=commit))
    assert (f"Licence: {was} →" in said, bool(said)) == (fails, fails)


def test_an_exposure_is_new_unless_it_only_moved_or_the_team_waived_it(reviewed):
    def serving(host, lead="", **options):
        demo = f"{lead}import gradio\n\ngradio.Interface(str).launch(server_name={host!r})\n"
        return reviewed({"README.md": "```sh\npython demo.py\n```\n", "demo.py": demo}, **options)

    closed, opened = serving("127.0.0.1"), serving("0.0.0.0")
    assert "demo.py:3: New exposure" in failures(closed, opened)
    assert "No longer found" in diff(opened, closed).answers[0].message.text
    for same in (serving("0.0.0.0", "\n\n"), serving("0.0.0.0", dimensions=[Dimension.TESTING])):
        assert not diff(opened, same).answers
    (exposure,) = opened.answers.exposures
    accepted = signed(verdict_on(opened, exposure.finding, Judgement.ACCEPTED, "Ours."), opened, "one")
    assert not failures(closed, with_notes(opened, [accepted]))


def test_a_diff_and_a_report_lead_with_what_got_worse(before):
    old, new = answered(before), answered(before, weights="non-commercial", advisories=3)
    changed = diff(old, new)
    for text in (diff_texts(changed)["md"], diff_texts(changed)["html"], as_text(shown(changed))):
        places = [text.index(part) for part in ("1 for the worse", "→ no commercial", "0 → 3", "Score")]
        assert places == sorted(places)
    assert "Worse answers" in render_report(against_baseline(new, old), "text")
    held = against_baseline(new, old)
    assert ["It says" in render_report(each, "json") for each in (held, without_snippets(held))] == [
        True,
        False,
    ]


def test_a_change_from_apache_to_non_commercial_fails_the_command(valhalla, write_repo):
    repo = write_repo(FILES | {"LICENSE": (ROOT / "LICENSE").read_text()})
    gate = ("review", repo, "--format", "json", "--baseline", "base", "--fail-on", "critical")
    valhalla("review", repo, "-o", "base")
    valhalla(*gate)
    (repo / "LICENSE").write_text(
        "Net Licence\n\nThis software may be used for non-commercial purposes only.\n"
    )
    assert "Code licence: commercial use allowed (Apache-2.0) → no commercial" in valhalla(*gate, status=1)


@pytest.mark.parametrize(
    ("answers", "named"),
    [({"weights": "non-commercial"}, "No commercial use"), ({"gpus": {"T4": "does not fit"}}, "T4")],
)
def test_a_failing_answer_fails_the_gate_until_a_baseline_accepts_it(before, answers, named):
    def failed(review):
        return " ".join(message.text for message in failed_gates(review, None, Severity.CRITICAL))

    barred = answered(before, **answers)
    assert named in failed(barred)
    assert not failed(answered(before))
    assert not failed(against_baseline(barred, barred))


SERVER = """
    from flask import Flask, request
    app = Flask(__name__)

    @app.route("/")
    def answer():
        return str(eval(request.args["q"]))

    app.run(host="0.0.0.0")
"""


@pytest.mark.parametrize("header", ["", "    # @generated"])
def test_a_visitors_input_that_is_run_fails_the_most_lenient_gate(reviewed, header):
    review = reviewed({"README.md": "```sh\npython serve.py\n```\n", "serve.py": header + SERVER})
    assert [each.text for each in failed_gates(review, None, Severity.CRITICAL)] == [
        "1 finding is high or worse."
    ]
