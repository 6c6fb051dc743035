"""Adds the model's side to a review: a joined release, its capacity and the checklist."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from valhalla.analyses.kv_capacity.estimate import Workload
from valhalla.analyses.model_release.capacity import capacity_of
from valhalla.analyses.model_release.kin import other_family
from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.remote import RemoteRun
from valhalla.knowledge.gpus import Gpu
from valhalla.probes.rule import all_rules
from valhalla.probes.scope import is_release_rule
from valhalla.records.capacity import Capacity
from valhalla.records.deployment import MODEL_PREFIX, Deployment, JoinedModel, in_model
from valhalla.records.facts.release import Sign
from valhalla.records.hub import NotKnown
from valhalla.records.places import WHOLE_REPO, Evidence
from valhalla.records.review import Finding, Review, RuleState, Skipped
from valhalla.records.terms import Dimension, ModelHome, Zone
from valhalla.records.text import Message, listing, say
from valhalla.scoring.advice import advised
from valhalla.scoring.checklist import Sources, checklist_of
from valhalla.scoring.evidence import tier
from valhalla.scoring.summary import summary_of

_GENERATOR = re.compile(r"ForCausalLM|^(?:vllm|sglang)\b")
_TEXT_SIGNS = (
    Sign.GENERATES,
    Sign.SENDS_MESSAGES,
    Sign.APPLIES_TEMPLATE,
    Sign.BUILDS_PROMPT,
    Sign.CONSTRAINS,
)


def deployment_of(repo: Repo, model: Repo, findings: Sequence[Finding], gpu: Gpu | None) -> Deployment:
    """`model` is the repo itself unless one was joined to it, and `findings` are the model's."""
    capacity = _capacity(model, gpu, is_joined=model is not repo)
    return Deployment(
        unjoined=_unjoined(repo),
        capacity=capacity,
        generates_text=model.release.role.generates or _generates_text(repo),
        checklist=checklist_of(Sources(repo, model, findings, capacity)),
    )


def _unjoined(repo: Repo) -> Evidence | None:
    if not (isinstance(repo.joining, NotKnown) and (main := repo.fetches.main)):
        return None
    return Evidence(
        say("`{name}` was not read: {why}", name=main.name, why=repo.joining.reason), main.location
    )


def _generates_text(repo: Repo) -> bool:
    """Beside a model of the repo's own, a demo or a prompt writer may well use somebody else's."""
    is_own = repo.profile.model_home[0] is ModelHome.HERE
    aside = set()
    for file in repo.code.values():
        names_one = any(map(_GENERATOR.search, file.python.references))
        if is_own and file.zone is not Zone.MODEL and (names_one or not file.zone.is_core):
            aside.add(file.path)
        elif names_one:
            return True
    uses = filter(None, (file.facts.serving for path, file in repo.files.items() if path not in aside))
    return any(each.load and _GENERATOR.search(each.load.loader) for each in repo.fetches.main_loads) or any(
        each.sampling or any(seen.sign in _TEXT_SIGNS for seen in each.sightings) for each in uses
    )


def _capacity(model: Repo, gpu: Gpu | None, is_joined: bool) -> Capacity | None:
    if model.release.config is None:
        return None
    capacity = capacity_of(model.snapshot.name, model.release, model.release.config, Workload(gpu=gpu))
    if not is_joined:
        return capacity
    return replace(
        capacity, config=in_model(capacity.config), assumptions=tuple(map(_moved, capacity.assumptions))
    )


def joined_review(code: Review, repo: Repo, release: Review, gpu: Gpu | None, is_default: bool) -> Review:
    """One review of both halves. The model's findings join the log and the verdict, but not the score."""
    model = repo.joined
    assert model
    theirs = [_moved_finding(f) for f in release.findings if _concerns(repo, f, is_default)]
    asked = code.coverage.dimensions
    assert code.answers and code.starts  # only a saved review can lack it
    failures = code.findings[: len(code.starts.findings)]
    others = [*code.findings[len(failures) :], *(f for f in theirs if f.dimension in asked)]
    findings = (*failures, *sorted(others, key=tier))
    target = release.target
    name = model.snapshot.hub.model if model.snapshot.hub else target.name
    about = JoinedModel(
        name,
        target.url,
        target.commit,
        target.subfolder,
        target.licence,
        release.score.total if model.release.is_whole else None,
        target.uncommitted,
        is_default,
        None if is_default else _mismatch(repo, name),
    )
    is_whole = len(code.coverage.dimensions) == len(Dimension)
    # The model's rules are not among the score's, where a gate would see that one did not finish.
    stopped = [rule.rule for rule in release.score.rules if rule.state is RuleState.UNKNOWN]
    why = say("{names} did not finish", names=listing(stopped))
    unread = (*release.skipped, *([Skipped("", why.text, why, digest="")] if stopped else ()))
    result = replace(
        code,
        summary=summary_of(code.score, findings, code.target.kind, is_whole, code.answers, code.recipes),
        triage=advised(code.triage.points, findings, code.answers),
        findings=findings,
        strengths=(
            *code.strengths,
            *(replace(s, location=in_model(s.location)) for s in release.strengths if s.dimension in asked),
        ),
        coverage=replace(
            code.coverage,
            set_aside=(
                *code.coverage.set_aside,
                *(replace(s, path=MODEL_PREFIX + s.path) for s in release.coverage.set_aside),
            ),
            unknowns=(*code.coverage.unknowns, *map(_moved, release.coverage.unknowns)),
        ),
        skipped=(*code.skipped, *(replace(s, path=MODEL_PREFIX + s.path) for s in unread)),
        deployment=replace(deployment_of(repo, model, theirs, gpu), model=about),
    )
    if code.target.model_home is ModelHome.HERE or target.model_home is not ModelHome.HERE:
        return result
    evidence = Evidence(
        say("in the model's release, reviewed here"), in_model(target.model_evidence.location)
    )
    return replace(result, target=replace(code.target, model_home=ModelHome.HERE, model_evidence=evidence))


def _concerns(repo: Repo, finding: Finding, is_default: bool) -> bool:
    """Alone, a release is judged with any version of any package. Here the repo's install decides."""
    rule = all_rules()[finding.rule]
    if is_release_rule(rule):
        return True
    is_of_install = rule.text.dimension is Dimension.DEPENDENCIES and rule.text.consequence.is_failure
    if not is_default:
        return not (is_of_install and _is_followed(repo))
    is_run = repo.fetches.main and repo.fetches.main.runs_code and finding.location.path.endswith(".py")
    return bool(is_run) and not is_of_install


def _is_followed(repo: Repo) -> bool:
    with suppress(Exception):  # its rules say why it failed
        return bool(repo.view(RemoteRun).followed)
    return False


def _mismatch(repo: Repo, name: str) -> Message | None:
    if main := other_family(repo):
        return say(
            "`{model}` seems to be of another family than `{main}`, which the repo loads.",
            model=name,
            main=main,
        )
    return None


def _moved(evidence: Evidence) -> Evidence:
    is_placed = evidence.location != WHOLE_REPO
    return replace(evidence, location=in_model(evidence.location)) if is_placed else evidence


def _moved_finding(finding: Finding) -> Finding:
    return replace(
        finding,
        id=hashlib.sha256(f"{MODEL_PREFIX}{finding.id}".encode()).hexdigest()[: len(finding.id)],
        failed_units=0,  # they take no part in the repo's score
        location=in_model(finding.location),
        related=tuple(map(in_model, finding.related)),
    )
