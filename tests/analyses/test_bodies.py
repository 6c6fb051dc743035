"""What is decoded on demand, and found through an index, is what a reading of every body gives."""

from valhalla.analyses.bodies.contents import contents_of
from valhalla.analyses.exposure.meanings import Meanings
from valhalla.records.facts import flow

FILES = {
    "work.py": """
        import functools, threading
        from paths import HOME as ROOT

        def job(path, depth: int | None = None):
            return open(path)

        def start(pool, paths):
            size = len(paths)
            threading.Thread(target=job, args=(paths[0],)).start()
            pool.submit(job, ROOT)
            later = functools.partial(job, depth=size)
            return [job(each) for each in paths], lambda: job(later(size))

        class Runner:
            def run(self, depth: int | None = None):
                return self.job(job)
    """,
    "paths.py": "HOME = 'a'\nOTHER = 'b'\n",
    "star.py": "from paths import *\nprint(HOME)\n",
    "plain.py": "from paths import HOME\nHOME = 'c'\n",
    "own.py": "HOME = 'd'\n",
}


def scope_of(repo, symbol):
    return next(scope for scope in repo.bodies.scopes if scope.body.symbol == symbol)


def test_the_index_of_callees_misses_no_call(index):
    repo = index(FILES)
    code = repo.view(Meanings)
    found = {name: list(code.calls([name])) for name in ("job", "open", "start", "submit", "later", "size")}
    assert len(found["job"]) == 6
    for name, calls in found.items():
        assert calls == [at for scope in repo.bodies.scopes for at in contents_of(scope).calls.get(name, ())]


def test_a_step_is_one_object_however_it_was_first_asked_for(index):
    scope = scope_of(index(FILES), "start")
    some = scope.steps_with(b"submit")
    assert len(some) == 1 < scope.body.step_count
    assert all(scope.steps[number] is step for number, step in some.items())
    assert all(scope.steps[number] is step for number, step in scope.steps_with(b"paths").items())


def test_a_variable_is_shared_with_its_importers_alone(index):
    repo = index(FILES)
    cell = repo.bodies.cell(repo.bodies.modules["star.py"], "HOME")
    sharing = repo.view(Meanings).sharing("HOME", cell)
    assert [scope.path for scope in sharing] == ["paths.py", "plain.py", "star.py"]


def test_types_that_are_written_alike_take_their_memory_once(index):
    repo = index(FILES)
    first, second = (scope_of(repo, symbol).head.slots[-1] for symbol in ("job", "Runner.run"))
    assert first.annotation == flow.Mix(("int", flow.Literal("None")))
    assert first.annotation is second.annotation
    assert first.line != second.line
