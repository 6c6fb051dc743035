"""Lines that the main recipe skips, because an option that it leaves alone keeps them off."""

from valhalla.analyses.config_trace.interpreter.values import Scope
from valhalla.analyses.fetches.running import Running
from valhalla.analyses.fetches.texts import Texts
from valhalla.records.facts import flow
from valhalla.records.facts.conditions import Op

# Callers above a download. Each level takes Python's own stack, and switches further up are rare.
_DEEPEST = 6


class Switches:
    """Only a switch that is seen to be `True` or `False` counts."""

    def __init__(self, code: Running, texts: Texts) -> None:
        self._code, self._texts = code, texts
        self._skipped: dict[Scope, bool] = {}

    def is_off(self, scope: Scope, line: int, depth: int = 0) -> bool:
        """Whether a test around the line fails, or one around each call that leads to it."""
        tests = [step.value for step in scope.steps if step.line < line <= step.guards_to]
        needed = [part for test in tests for part in (test.parts if isinstance(test, flow.Mix) else [test])]
        if any(self._values(scope, each, line) == {"False"} for each in needed):
            return True
        # A line that depends on a variable, and comes after the block for its being true, is the `else`.
        terms = () if self._code.is_example(scope) else self._code.repo.conditions.at(scope.path, line).terms
        passed = {s.value for s in scope.steps if isinstance(s.value, str) and 0 < s.guards_to < line}
        denied = (t.text for t in terms if t.op is Op.OPAQUE and t.text in passed and t.text not in needed)
        if any(self._values(scope, name, line) == {"True"} for name in denied):
            return True
        return depth < _DEEPEST and self._is_never_called(scope, depth)

    def _is_never_called(self, scope: Scope, depth: int) -> bool:
        if scope not in self._skipped:
            self._skipped[scope] = False  # for a function that calls itself
            callers = self._code.callers(scope) if scope.parent and not scope.body.is_class else []
            met = [at for at in callers if self._code.way(at.scope, at.line)[1]]
            self._skipped[scope] = bool(met) and all(self.is_off(at.scope, at.line, depth + 1) for at in met)
        return self._skipped[scope]

    def _values(self, scope: Scope, test: flow.Expr, line: int) -> set[str]:
        if not isinstance(test, str | flow.Attr):
            return set()
        return {each.text for each in self._texts.of(self._texts.frame(scope), test, line) if each.by_main}
