"""Scripts whose settings are their own globals, overridden by executing a config file."""

from collections import defaultdict
from collections.abc import Iterator

from valhalla.analyses.config_trace.interpreter.values import Place, Scope
from valhalla.analyses.config_trace.keys import Key
from valhalla.analyses.config_trace.trace import Trace
from valhalla.records.config import KeySource, KeyStatus
from valhalla.records.facts import flow
from valhalla.records.terms import Confidence


class ScriptGlobals:
    """Finds each script with a top-level `exec(open(...).read())`, and the files that it can execute."""

    def __init__(self, trace: Trace) -> None:
        self._modules = trace.program.modules
        self._defining = {scope.path for scope in trace.program.scopes if scope.parent}
        #: The settings of each such script, by name.
        self.scripts: dict[str, dict[str, Key]] = {}
        for path, module in self._modules.items():
            line = next((step.line for step in module.steps if _executes_file(step.value)), None)
            if line and (keys := self._settings(module, line)):
                self.scripts[path] = keys

    def _settings(self, module: Scope, before: int) -> dict[str, Key]:
        reads = self._reads(module.path)
        return {
            name: Key(
                name,
                KeySource.FLAG,
                module.at(step.line),
                flow.constant(step.value),
                KeyStatus.USED if reads[name] else KeyStatus.UNUSED,
                reads[name],
                flags=(f"--{name}",),
            )
            for step in reversed(module.steps)
            if step.line < before
            and isinstance(step.value, flow.Const | flow.Literal | flow.Mix | flow.Opaque)
            for name in step.targets
            if isinstance(name, str) and name.isidentifier() and name[0] != "_"
        }

    def _reads(self, path: str) -> dict[str, list[Place]]:
        module = self._modules[path]
        reads = module.body.reads or {}
        return defaultdict(list, {name: [module.at(line)] for name, line in reads.items()})

    def __iter__(self) -> Iterator[Key]:
        for keys in self.scripts.values():
            yield from keys.values()
        for path, module in self._modules.items() if self.scripts else ():
            if path not in self.scripts and path not in self._defining:
                yield from self._overrides(module)

    def _overrides(self, module: Scope) -> Iterator[Key]:
        """The keys of a file of plain assignments, most of which some script has."""
        steps = {name: step for step in module.steps for name in step.targets if isinstance(name, str)}
        scripts = [path for path, keys in self.scripts.items() if 2 * len(steps.keys() & keys) > len(steps)]
        if not scripts or not all(step.targets for step in module.steps):
            return
        for name, step in steps.items():
            key = Key(
                name,
                KeySource.FILE,
                module.at(step.line),
                flow.constant(step.value),
                confidence=Confidence.MEDIUM,
            )
            key.reads = [place for path in (*scripts, module.path) for place in self._reads(path)[name]]
            key.targets = [self.scripts[path][name].place for path in scripts if name in self.scripts[path]]
            key.status = KeyStatus.USED if key.reads else KeyStatus.UNUSED
            yield key


def _executes_file(expr: flow.Expr) -> bool:
    calls = expr.parts if isinstance(expr, flow.Opaque) else ()
    return any(
        isinstance(call, flow.Invoke)
        and call.callee == "exec"
        and len(call.args) == 1
        and "read" in flow.written(call.args[0])
        for call in calls
    )
