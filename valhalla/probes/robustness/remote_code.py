"""Code fetched from the Hub at whatever its newest commit is."""

import re

from valhalla.analyses.exposure.main_recipe import calls_to_judge
from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, repeated
from valhalla.program.files import CodeFile, Site
from valhalla.records.answers.fetches import Origin
from valhalla.records.facts.files import Unit
from valhalla.records.facts.python import Call
from valhalla.records.places import Location
from valhalla.records.terms import Consequence, Dimension, Reach
from valhalla.records.text import say

_REVISIONS = ("revision", "code_revision", "model_revision", "tokenizer_revision")
_LOADERS = re.compile(r"from_pretrained$|load_dataset$")
# A tokenizer or config class that is named outright is the code that runs, whatever the option says.
_OWN_CODE_ONLY = re.compile(
    r"transformers\.(?:\w+\.)*(?!Auto)\w+(?:Tokenizer(?:Fast)?|Config)\.from_pretrained"
)
_MOVING = ("", "main", "master")


@probe(
    "remote-code", Dimension.ROBUSTNESS, Consequence.RUNS_UNTRUSTED_CODE, Unit.LOAD, weight=1, tolerance=0.5
)
def check(repo: Repo, tally: Tally) -> None:
    """Code from `trust_remote_code=True` or `torch.hub.load` is run at no pinned revision.

    Impact: Code that comes with the model or dataset runs on your machine; given a Hub id, it is whatever
    was last pushed there.
    Fix: Pass `revision=` with a commit id that you have read, or load from a folder that you have read.
    Counts: Calls that load from the Hub outside the tests, and in vendored code where the main recipe gets
    to them. A dataset's script and `torch.hub` are only hazards beside the main recipe.
    Limits: The name may be a local folder at run time; only a literal local path is recognised. An option
    that the user sets passes.
    """
    trusting: dict[Location, tuple[Site, str]] = {}
    for file, calls in calls_to_judge(repo):
        for call in calls:
            if _is_unpinned(call):
                site = file.at(call.option_lines["trust_remote_code"], call.symbol)
                # A dict of options and the call that it is passed to are one site; the call names it better.
                if site.location not in trusting or call.callee != "dict":
                    trusting[site.location] = site, call.callee
            elif _LOADERS.search(call.callee) or "trust_remote_code" in call.options:
                tally.ok(file.zone)
        _drop_pinned_later(file, trusting)
    for is_dataset in (False, True):
        found = (site for site, callee in trusting.values() if callee.endswith("load_dataset") == is_dataset)
        if not (sites := repo.places.first(found)):
            continue
        callee = ".".join(trusting[sites[0].location][1].split(".")[-2:])
        message = repeated(say("`trust_remote_code=True` is set with no `revision`."), sites)
        is_aside = is_dataset and not repo.places.of(sites[0]).is_main
        gist = (
            say("a dataset's unpinned script is run") if is_dataset else say("a model's unpinned code is run")
        )
        fault = Fault(
            sites[0], callee, message, sites[1:], Consequence.HAZARD if is_aside else None, gist=gist
        )
        tally.fail(fault, [site.zone for site in sites])
    if not any(graded.way.reach is Reach.ALWAYS for graded in tally.graded):
        _report_fetched(repo, tally, Origin.HUB)
    _report_fetched(repo, tally, Origin.TORCH_HUB)
    tally.measure(say("Hub loads that run no unpinned code"), tally.ratios())


def _report_fetched(repo: Repo, tally: Tally, origin: Origin) -> None:
    """What the main recipe's example in the docs trusts, or what any recipe takes from `torch.hub`."""
    for fetch in repo.fetches.all:
        place = fetch.loaded_at
        if not (place and fetch.origin is origin and fetch.runs_code) or fetch.is_pinned:
            continue
        file = repo.code.get(place.path)
        if origin is Origin.TORCH_HUB or (fetch.by_main and file is None):
            site = Site(place, "", file.zone if file else None, 0 if place.cell else place.line or 0)
            message = say("This runs the code of `{name}` as it was last pushed.", name=fetch.name)
            fix = say("Name a commit that you have read, as in `owner/repo:commit`.")
            gist = say("the unpinned code of `{name}` is run", name=fetch.name)
            subject = ".".join(fetch.loader.split(".")[-2:])
            tally.report(
                Fault(
                    site,
                    subject,
                    message,
                    (),
                    None if fetch.by_main else Consequence.HAZARD,
                    fix=fix if origin is Origin.TORCH_HUB else None,
                    gist=gist,
                )
            )
            return


def _is_unpinned(call: Call) -> bool:
    is_pinned = any(call.options.get(name, "") not in _MOVING for name in _REVISIONS)
    is_local = (call.first_text or "").startswith((".", "/", "~")) or call.options.get(
        "local_files_only"
    ) is True
    # Another loader's `remote_code` names the file that the option then imports.
    is_local |= str(call.options.get("remote_code")).endswith(".py")
    is_local |= bool(_OWN_CODE_ONLY.fullmatch(call.callee))
    is_local |= bool(call.options.get("tokenizer_type"))  # it names a built-in class too
    is_offer = call.callee.endswith(("set_defaults", "add_argument"))
    return call.options.get("trust_remote_code") is True and not (is_pinned or is_local or is_offer)


def _drop_pinned_later(file: CodeFile, trusting: dict[Location, tuple[Site, str]]) -> None:
    """Options built in a dict are fine if the call that takes them adds the revision."""
    for call in file.python.calls:
        if "trust_remote_code" in call.option_lines and not _is_unpinned(call):
            place = file.at(call.option_lines["trust_remote_code"]).location
            if place in trusting and trusting[place][1] == "dict":
                del trusting[place]
