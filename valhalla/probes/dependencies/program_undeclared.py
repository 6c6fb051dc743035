"""Programs that the code starts and nobody is told to install."""

from collections import defaultdict

from valhalla.analyses.programs import Programs, Start
from valhalla.analyses.repo import Repo
from valhalla.knowledge.programs import tool_of
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, repeated
from valhalla.records.facts.files import Unit
from valhalla.records.terms import Confidence, Consequence, Dimension
from valhalla.records.text import say


@probe("program-undeclared", Dimension.DEPENDENCIES, Consequence.FAILS_WHEN_CALLED, Unit.CLAIM, weight=0.5)
def check(repo: Repo, tally: Tally) -> None:
    """The code starts a program that no install step brings and the docs on installing never mention.

    Impact: On a machine without the program the call fails, often only after the model has run.
    Fix: Install the program, and name it in the README's install steps.
    Counts: Each program that `subprocess`, `os.system` or a known package such as ffmpeg-python starts. It
    passes if a step or an installed package brings it, if the README or a page on installing names it, if
    the code looks it up with `shutil.which` or catches the failure, or if any Linux machine has it.
    Limits: A command whose first word is computed is not read. Offline, and in code that no recipe runs, only
    well-known system programs are judged, since any other may be the command of a package.
    """
    programs = Programs(repo)
    by_program: dict[str, list[Start]] = defaultdict(list)
    for start in programs.starts:
        by_program[start.program].append(start)
    for program, starts in by_program.items():
        states = [programs.is_provided(start) for start in starts]
        if missing := [start for start, state in zip(starts, states, strict=True) if state is False]:
            tally.fail(_fault(repo, missing), [None])
        elif None in states:
            message = say("It is unknown whether an installed package brings `{program}`.", program=program)
            tally.unknown(starts[states.index(None)].site.location, message)
        else:
            tally.ok()


def _fault(repo: Repo, starts: list[Start]) -> Fault:
    by_site = {start.site: start for start in starts}
    sites = repo.places.first(by_site)
    program, _, through = by_site[sites[0]]
    if through is None:
        use = say("The code starts the program `{program}`", program=program)
    elif through.for_some:
        use = say(
            "For some inputs this call of {package} needs the program `{program}`",
            package=through.package,
            program=program,
        )
    else:
        use = say(
            "This call of {package} needs the program `{program}`", package=through.package, program=program
        )
    message = say("{use}, which no install step brings and the docs on installing never mention.", use=use)
    tool, is_sure = tool_of(program), not (through and through.for_some)
    fix = say("Install it, as with `apt install {package}`.", package=tool.names[0]) if tool else None
    return Fault(
        sites[0],
        program,
        repeated(message, sites),
        sites[1:],
        None if is_sure else Consequence.FAILS_ELSEWHERE,
        Confidence.HIGH if tool and is_sure else Confidence.MEDIUM,
        fix=fix,
    )
