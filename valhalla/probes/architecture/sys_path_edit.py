"""Files that change where Python looks for modules."""

from valhalla.index.files import stem_of
from valhalla.index.repo import RepoIndex
from valhalla.model.facts.files import Unit
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, core_first, repeated


@probe("sys-path-edit", Dimension.ARCHITECTURE, Severity.LOW, Unit.MODULE)
def check(repo: RepoIndex, tally: Tally) -> None:
    """A file edits `sys.path` to reach other code.

    Impact: Imports then depend on the file's place or the working directory, and can shadow your own modules.
    Fix: Make the code an installable package, and import it by name.
    Counts: Python files. Sphinx's conf.py, conftest.py, setup.py and notebooks are exempt.
    Limits: Changes through PYTHONPATH are not counted.
    """
    editing = []
    for file in repo.code.values():
        if (
            file.is_notebook
            or stem_of(file.path) in ("conf", "conftest", "setup")
            or not file.python.code_lines
        ):
            continue
        if file.python.path_edits:
            editing.append(file)
        else:
            tally.ok(file.zone)
    if editing:
        first, *rest = core_first(
            f.at(edit.line, edit.symbol) for f in editing for edit in f.python.path_edits
        )
        message = repeated(say("`sys.path` is edited to reach other code."), [first, *rest])
        tally.fail(Fault(first, "sys.path", message, rest), [file.zone for file in editing])
    tally.measure(say("Files that leave `sys.path` alone"), tally.ratios())
