"""Reads a shell command as one run of an installer."""

import re
from collections.abc import Iterator
from itertools import pairwise

from valhalla.records.facts.files import Command
from valhalla.records.facts.runs import LOCKS, Argument, Run, Tool


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PIP = re.compile(r"(?:.*/|-m)?(?:pip[\d.]*|pipx|mim|pip_install)|\$\{?PIP\w*\}?")
_CONDA = re.compile(r"(?:.*/)?(?:conda|mamba|micromamba)")
_VERSIONED = re.compile(r"(?:.*/|cpython-)?(?:python|pip)?(3\.\d+)(?:\.\d+)?")
PIP_LETTERS = {
    "r": "requirement",
    "c": "constraint",
    "e": "editable",
    "i": "index-url",
    "f": "find-links",
    "t": "target",
    "C": "config-settings",
    "U": "upgrade",
    "I": "ignore-installed",
}
_LETTERS = {
    Tool.PIP: PIP_LETTERS,
    Tool.CONDA: {"n": "name", "p": "prefix", "c": "channel", "f": "file"},
    Tool.POETRY: {"E": "extras"},
    Tool.PDM: {"G": "group"},
}
_UV_LETTERS = PIP_LETTERS | {"p": "python", "P": "upgrade-package"}
# From the parser of pip 26.3, with the options that a Python's own older pip still takes.
_PIP_VALUES = _words(
    """abi all-releases build-constraint build-option cache-dir cert client-cert config-settings constraint
    default-timeout editable exists-action extra-index-url find-links global-option group implementation
    index-url install-option keyring-provider local-log log log-file no-binary only-binary only-final platform
    prefix progress-bar proxy pypi-url python python-version refresh-package report requirement
    requirements-from-script resume-retries retries root root-user-action source source-dir source-directory
    src target timeout trusted-host upgrade-strategy uploaded-prior-to use-deprecated use-feature"""
)
_PIP_SWITCHES = _words(
    """break-system-packages check-build-dependencies compile debug disable-pip-version-check dry-run
    force-reinstall help ignore-installed ignore-requires-python isolated no-build-isolation no-cache-dir
    no-clean no-color no-compile no-dependencies no-deps no-index no-input no-proxy-env
    no-python-version-warning no-require-hashes no-use-pep517 no-user no-warn-conflicts
    no-warn-script-location only-dependencies only-deps pre prefer-binary quiet require-hashes require-venv
    require-virtualenv upgrade use-pep517 user verbose h q v"""
)
_VALUES = _PIP_VALUES | _words(
    """channel clone default-index exclude-newer extra extras file index index-strategy link-mode name
    no-build-isolation-package no-extra no-group only override prerelease reinstall-package solver
    torch-backend upgrade-package with without"""
)


def _is_pip_option(name: str) -> bool:
    """pip takes the start of a long option for the whole."""
    known = _PIP_VALUES | _PIP_SWITCHES
    return name in known or (len(name) > 1 and any(option.startswith(name) for option in known))


def run_of(command: Command) -> Run | None:
    """None where the command changes no environment."""
    found = _tool_of(command.words)
    if found is None:
        return None
    tool, verb, start = found
    arguments = tuple(_arguments(command, start, tool, verb))
    picks = [a.value for a in arguments if a.option == "python"] + list(command.words[:1])
    python = next((version[1] for pick in picks if (version := _VERSIONED.fullmatch(pick))), "")
    is_plain = tool is Tool.PIP and bool(re.fullmatch(r"pip[\d.]*", command.words[start - 2]))
    named = (
        a for a in arguments if is_plain and verb == "install" and re.fullmatch(r"[A-Za-z][\w-]*", a.option)
    )
    return Run(tool, verb, arguments, python, tuple(a for a in named if not _is_pip_option(a.option)))


def _tool_of(words: tuple[str, ...]) -> tuple[Tool, str, int] | None:
    """With the verb, and where its arguments start."""
    if words[0] in ("echo", "printf"):
        return None
    for position, word in enumerate(words[:8]):
        before = words[:position]
        if word in ("install", "uninstall", "sync") and _ends_with_pip(before):
            is_uv = ("uv", "pip") in pairwise(before)
            return Tool.UV_PIP if is_uv else Tool.PIP, word.replace("sync", "install"), position + 1
        if word in ("install", "create", "update") and any(map(_CONDA.fullmatch, before)):
            return Tool.CONDA, word, position + 1
        if (word == "venv" and before[-1:] in (("-m",), ("uv",))) or words[0] == "virtualenv":
            return Tool.UV_PIP if words[0] == "uv" else Tool.VENV, "create", position + 1
    if "setup.py" in words and {"install", "develop"} & set(words):
        return Tool.SETUP_PY, "install", len(words)
    if words[0] in LOCKS and words[1:2] and words[1] in ("add", *LOCKS[Tool(words[0])][1]):
        return Tool(words[0]), words[1], 2
    return None


def _ends_with_pip(words: tuple[str, ...]) -> bool:
    """Only options and their values may stand between pip and its verb. Other words make it a sentence."""
    last = max((position for position, word in enumerate(words) if _PIP.fullmatch(word)), default=None)
    after = () if last is None else pairwise(words[last:])
    return last is not None and all(one.startswith("-") or two.startswith(("-", "$")) for one, two in after)


def _arguments(command: Command, start: int, tool: Tool, verb: str) -> Iterator[Argument]:
    letters = _LETTERS.get(tool, _UV_LETTERS)
    rest = iter(range(start, len(command.words)))
    for position in rest:
        word, line = command.words[position], command.lines[position]
        if not word.startswith("-"):
            if verb == "run":  # what follows is the program's
                return
            yield Argument("", word, line, position in command.unquoted)
            continue
        for option, value in _options_in(word, letters):
            is_next = option in _VALUES and not value
            given = next(rest, None) if is_next else None
            if given is None:
                yield Argument(option, value, line)
            else:
                yield Argument(option, command.words[given], command.lines[given])


def _options_in(word: str, letters: dict[str, str]) -> Iterator[tuple[str, str]]:
    """`-Ur` is two options, and `-rlist.txt` is one with its value."""
    if word.startswith("--"):
        name, _, value = word[2:].partition("=")
        whole = [option for option in _PIP_VALUES | _PIP_SWITCHES if option.startswith(name)]
        yield whole[0] if len(whole) == 1 and name not in _VALUES else name or word, value
        return
    for position, letter in enumerate(word[1:], 2):
        option = letters.get(letter, letter)
        yield option, word[position:].removeprefix("=") if option in _VALUES else ""
        if option in _VALUES:
            return
