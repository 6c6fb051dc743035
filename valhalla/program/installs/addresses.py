"""The projects from an address whose build is known to fail, though their files are not read."""

from collections.abc import Iterable, Mapping

from packaging.version import Version

from valhalla.knowledge.installers import ISOLATES_ALL_FROM, builds_with_torch, marker_holds
from valhalla.program.installs.declarations import Declaration
from valhalla.program.installs.steps import Step
from valhalla.records.facts.runs import Tool
from valhalla.records.packages import Package


def built_without_torch(
    step: Step, declarations: Iterable[Declaration], there: Mapping[str, Package], python: str
) -> list[Declaration]:
    """Those that import torch as they are built, and that the step builds in isolation."""
    run, pip = step.run, there.get("pip")
    isolates = run.tool is Tool.UV_PIP or (
        run.tool in (Tool.PIP, Tool.CONDA) and pip and Version(pip.version) >= ISOLATES_ALL_FROM
    )
    is_exempt = run.has("no-build-isolation", "no-use-pep517", "no-build-isolation-package")
    if (
        not isolates
        or is_exempt
        or step.is_optional
        or step.settings.unisolated
        or step.settings.build_extras
    ):
        return []
    return [
        d
        for d in declarations
        if d.is_firm and builds_with_torch(d.requirement.url) and marker_holds(d.requirement.marker, python)
    ]
