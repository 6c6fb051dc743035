"""Docs that leave out how to install, use or provision."""

from valhalla.analyses.gpu_gates.stated import Stated
from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import NOWHERE, Site
from valhalla.records.facts.files import Topic
from valhalla.records.places import Location
from valhalla.records.terms import Confidence, Consequence, Dimension
from valhalla.records.text import say

_FRAMEWORKS = ("torch", "tensorflow", "jax", "keras", "paddle", "mindspore", "transformers", "vllm", "mlx")


@probe("guidance-missing", Dimension.DOCUMENTATION, Consequence.LACKS_BASICS, weight=1)
def check(repo: Repo, tally: Tally) -> None:
    """The docs do not cover installation, usage or hardware.

    Impact: You must find out by trial how to get a first result.
    Fix: Add the install command, one working example, and the GPU and memory that it needs.
    Counts: Three topics, anywhere in the docs. Hardware is low, and asked only of repos that use a
    deep-learning framework; installation only of repos with code.
    Limits: Topics are recognised by pattern, so the confidence is low. Docs kept outside the repo are not
    read. Whether the commands work is not checked.
    """
    names = {
        Topic.INSTALL: say("an install command"),
        Topic.USAGE: say("a usage example"),
        Topic.HARDWARE: say("the hardware that it needs"),
    }
    if not any(
        item.module.partition(".")[0] in _FRAMEWORKS for f in repo.shipped for item in f.python.imports
    ):
        del names[Topic.HARDWARE]
    if not repo.code:
        del names[Topic.INSTALL]
    if not repo.docs.pages:
        tally.fail(
            Fault(NOWHERE, "readme", say("There is no README and no other page of docs.")),
            [None] * len(names),
        )
        return
    for topic, name in names.items():
        place = repo.docs.covering(topic) or _implied(repo, topic)
        if place:
            tally.ok()
            tally.praise(place, say("The docs give {what}.", what=name))
        else:
            message = say(
                "Searched {pages:page/pages} of docs and did not find {what}.",
                pages=len(repo.docs.pages),
                what=name,
            )
            consequence = Consequence.HAZARD if topic is Topic.HARDWARE else None
            site = Site(Location(repo.docs.pages[0][0].path, None))
            fix = say("Add {what} to the README.", what=name)
            impact = (
                say("You must find out by trial how much GPU or memory it needs.") if consequence else None
            )
            tally.fail(Fault(site, topic, message, (), consequence, Confidence.LOW, impact, fix))


def _implied(repo: Repo, topic: Topic) -> Location | None:
    """A CUDA version names a kind of GPU, a notebook at the root is an example, and a script may install."""
    if topic is Topic.HARDWARE:
        return repo.view(Stated).place
    notebooks = [file for file in repo.shipped if file.is_notebook and "/" not in file.path]
    if topic is Topic.USAGE:
        return next((file.whole.location for file in notebooks), None)
    pages = {page.path for page, _ in repo.docs.pages}
    installs = [repo.book.plain_install(path) for path in ("", *(file.path for file in notebooks))]
    installs += [recipe.install for recipe in repo.recipes if recipe.location.path in pages]
    steps = (step for install in installs for step in install.steps)
    return next((step.location for step in steps if step.declarations and not step.is_assumed), None)
