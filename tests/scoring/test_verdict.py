"""How the adopter's answers bear on the verdict and on triage."""

import pytest
from msgspec.structs import replace

from tests.pieces import MAIN, NETWORK
from valhalla.records.answers.commercial import Commercial, Permission
from valhalla.records.answers.fit import Fit, FitState, GpuFit
from valhalla.records.places import Evidence, Location
from valhalla.records.review import Advice, Answer, Verdict
from valhalla.records.terms import Confidence, Consequence, Reach, RepoKind, Severity, Zone
from valhalla.records.text import verbatim
from valhalla.scoring.advice import advised
from valhalla.scoring.summary import summary_of

FILES = {"model.py": NETWORK, "infer.py": f"import model\n{MAIN}", "requirements.txt": "torch==2.6.0\n"}
YES, NO = Permission.YES, Permission.NO


def fit(**states):
    return Fit(gpus=tuple(GpuFit(gpu, state, Evidence(verbatim("why"))) for gpu, state in states.items()))


def judged(review, total=90, kind=RepoKind.REFERENCE, findings=(), **answers):
    score = replace(review.score, total=total, gated=total, gated_if_it_starts=None)
    answers = replace(review.answers, **answers)
    points = tuple(replace(point, answer=Answer.YES) for point in review.triage.points)
    return summary_of(score, findings, kind, True, answers, review.recipes), advised(
        points, findings, answers
    )


@pytest.mark.parametrize(
    ("failing", "verdict", "lead"),
    [
        ({"commercial": Commercial(YES, NO)}, Verdict.RISKY, "No commercial use of the weights."),
        ({"commercial": Commercial(NO, NO)}, Verdict.RISKY, "No commercial use of the code or the weights."),
        ({"commercial": Commercial(YES, YES, NO)}, Verdict.CARE, "No commercial use of another model"),
        ({"fit": fit(T4=FitState.DOES_NOT_FIT, L4=FitState.FITS)}, Verdict.CARE, "It does not fit on T4."),
    ],
)
def test_a_failing_answer_leads_and_rules_out_the_best_verdict(reviewed, failing, verdict, lead):
    review = reviewed(FILES)
    summary, triage = judged(
        review, commercial=Commercial(YES, Permission.UNKNOWN), fit=fit(T4=FitState.UNKNOWN)
    )
    assert (summary.verdict, triage.advice) == (Verdict.SOUND, Advice.GO_DEEPER)
    summary, triage = judged(review, **failing)
    assert (summary.verdict, triage.advice) == (verdict, Advice.CAUTION)
    assert summary.reason.text.startswith(lead) and triage.reason.text.startswith(lead)


def test_untrusted_data_that_the_main_recipe_runs_leads_the_verdict(reviewed):
    def reasons(call):
        script = f"import requests\nprint({call}(requests.get('https://example.org/a').text))\n"
        review = reviewed(FILES | {"infer.py": script, "README.md": "```sh\npython infer.py\n```"})
        return [
            each.reason.text.startswith("It runs untrusted data") for each in (review.summary, review.triage)
        ]

    assert (reasons("eval"), reasons("len")) == ([True, True], [False, False])


def test_of_the_medium_findings_what_breaks_is_known_first_and_one_line_takes_one_entry(reviewed):
    review = reviewed(FILES)
    sure = next(finding for finding in review.findings if finding.confidence == "high")
    medium = replace(sure, severity=Severity.MEDIUM, reach=Reach.ALWAYS)
    cases = {
        "quiet": (Consequence.SILENTLY_WRONG, 1),
        "breaks": (Consequence.FAILS_WHEN_CALLED, 2),
        "again": (Consequence.MISLEADS, 2),
    }
    findings = [
        replace(medium, id=name, rule=name, consequence=consequence, location=Location("infer.py", line))
        for name, (consequence, line) in cases.items()
    ]
    assert judged(review, findings=findings)[0].first == ("breaks", "quiet")


def test_demos_are_not_risky_for_their_habits_alone(reviewed):
    review = reviewed(FILES)
    code, demos = (judged(review, 30, kind)[0] for kind in (RepoKind.REFERENCE, RepoKind.DOCS))
    assert (code.verdict, demos.verdict) == (Verdict.RISKY, Verdict.CARE)
    assert demos.reason.text.startswith("This judges the docs and demos")


def test_versions_are_not_called_locked_while_one_package_moves(reviewed):
    pins = "torch==2.6.0\n" + "".join(f"{name}==1.0\n" for name in ("einops", "timm", "scipy", "pillow"))
    files = FILES | {"README.md": "Needs Python 3.11 and CUDA 12.4.\n"}
    locked, loose = (
        reviewed(files | {"requirements.txt": pins + last}).triage.points[2] for last in ("peft==0.4", "peft")
    )
    assert (locked.answer, loose.answer) == (Answer.YES, Answer.PARTLY)
    assert any("`peft`" in evidence.message.text for evidence in loose.evidence)


def test_terms_that_forbid_the_use_judge_a_repo_with_no_code(reviewed):
    page = {"README.md": "# Wren\n\nA model.\n"}
    assert reviewed(page).summary.verdict is Verdict.UNKNOWN
    barred = reviewed(
        page | {"LICENSE": "You may not use this software for any commercial purpose.\n"}
    ).summary
    assert barred.verdict is Verdict.RISKY
    assert barred.reason.text.endswith("It is a repo of docs, with no Python of its own to score.")


@pytest.mark.parametrize(
    ("change", "is_first"),
    [
        ({}, True),
        ({"confidence": Confidence.MEDIUM}, False),
        ({"reach": Reach.UNKNOWN}, False),
        ({"rule": "swallowed-exception"}, False),
        ({"zone": Zone.TRAINING}, False),
        ({"zone": Zone.TOOLS}, False),
        ({"zone": Zone.TOOLS, "reach": Reach.ALWAYS}, True),
        ({"zone": Zone.TRAINING, "chain": (Location("README.md", 2),)}, True),
    ],
)
def test_a_medium_finding_is_known_first_if_it_is_sure_and_on_a_users_way(reviewed, change, is_first):
    review = reviewed(FILES | {"README.md": "```sh\npython infer.py\n```\n"})
    usual = {
        "rule": "call-mismatch",
        "severity": Severity.MEDIUM,
        "confidence": Confidence.HIGH,
        "consequence": Consequence.FAILS_WHEN_CALLED,
        "reach": Reach.CONDITIONAL,
        "zone": Zone.MODEL,
        "chain": (Location("README.md", 9),),
    }
    finding = replace(review.findings[0], **usual | change)
    assert bool(judged(review, findings=[finding])[0].first) is is_first
