"""Files that describe a whole environment: Dockerfiles, cog.yaml and conda environments."""

import re
from typing import Any

from valhalla.parse.located import items, read_yaml, table, texts
from valhalla.parse.manifests.builder import ManifestBuilder
from valhalla.parse.manifests.installs import add_conda
from valhalla.parse.manifests.requirements import add_entry
from valhalla.parse.manifests.specifiers import valid_specifier
from valhalla.parse.shell import commands_in
from valhalla.records.facts.files import Command
from valhalla.records.facts.manifests import Include, Index, Mention, Requirement, Voice

_INSTRUCTION = re.compile(r"^([ \t]*)(?i:(run|arg|env|from|workdir))(?=[ \t])", re.MULTILINE)
# Spelt as shell, a Dockerfile's own steps go through the same reader as the commands that it runs.
_AS_SHELL = {"run": "", "arg": "export", "env": "export", "from": "FROM", "workdir": "cd"}
_EXEC_FORM = re.compile(r'^([ \t]*RUN[ \t]+)\[(".*")\][ \t]*$', re.MULTILINE)
_DEVICE_IMAGE = re.compile(r"cuda|rocm|nvcr\.io|-gpu|ascend|cann")
_FRAMEWORK_IMAGES = {"pytorch/pytorch": "torch", "tensorflow/tensorflow": "tensorflow"}
# A new environment does not see the base image's packages.
_STARTS_AFRESH = re.compile(r"(?:-m venv|^uv venv|^virtualenv|^conda create)\b(?!.*(?:system-site|--clone))")
_BARE_IMAGE = re.compile(r"python|ubuntu|debian|(?:.*/)?nvidia/cuda")
_VENDOR_IMAGE = re.compile(r"(?:nvidia|rocm)/(pytorch|tensorflow|jax)\b")


def read_dockerfile(text: str, manifest: ManifestBuilder) -> list[Command]:
    """Add what the base images bring, and return the commands of the build."""
    text = _EXEC_FORM.sub(lambda found: found[1] + found[2].replace('",', '" '), text)
    text = re.sub(r"^([ \t]*ENV[ \t]+\w+)[ \t]+(?=\S)", r"\1=", text, flags=re.MULTILINE)
    commands = commands_in(_INSTRUCTION.sub(lambda found: found[1] + _AS_SHELL[found[2].lower()], text))
    is_isolated = any(_STARTS_AFRESH.search(" ".join(command.words)) for command in commands)
    for command in commands:
        if command.words[0] == "FROM":
            image = next((word for word in command.words[1:] if not word.startswith("--")), "")
            _read_base_image(image, command.lines[0], manifest, is_isolated)
    return commands


def _read_base_image(image: str, line: int, manifest: ManifestBuilder, is_isolated: bool) -> None:
    repository, _, tag = image.removeprefix("docker.io/").partition(":")
    version = re.match(r"\d+(?:\.\d+)+", tag)
    if _DEVICE_IMAGE.search(image):
        manifest.devices.append(Mention(image, line))
    if not (is_isolated or _BARE_IMAGE.fullmatch(repository)):
        manifest.base_image = Mention(image, line)
    if repository == "python" and version:
        manifest.python.append(Mention(f"=={version[0]}.*", line))
    elif is_isolated:
        return
    elif repository in _FRAMEWORK_IMAGES:
        specifier = f"=={version[0]}.*" if version else ""
        manifest.requirements.append(
            Requirement(
                _FRAMEWORK_IMAGES[repository], line, specifier, voice=Voice.COMMAND, from_base_image=True
            )
        )
    elif vendor := _VENDOR_IMAGE.search(repository):
        name = vendor[1].replace("pytorch", "torch")
        manifest.requirements.append(Requirement(name, line, voice=Voice.COMMAND, url_is_pinned=True))


def read_cog(text: str, manifest: ManifestBuilder) -> list[Command]:
    """Add what a cog.yaml installs, and return the commands of the build."""
    build = table(next(iter(read_yaml(text)), None), "build")
    manifest.base_image = Mention("cog", 1)  # it adds its own server, with what that needs
    for entry in texts(build.get("python_packages")):
        add_entry(entry, entry.line, manifest)
    manifest.includes += [Include(str(path), path.line) for path in texts(build.get("python_requirements"))]
    for version in texts(build.get("python_version")):
        manifest.python.append(Mention(valid_specifier(f"=={version}.*"), version.line))
    manifest.devices += [Mention(f"CUDA {cuda}", cuda.line) for cuda in texts(build.get("cuda"))]
    steps = [table(step).get("command", step) for step in items(build.get("run"))]
    return [command for step in texts(steps) for command in commands_in(step, step.line)]


def is_conda_environment(document: Any) -> bool:
    """Whether a YAML document has the shape of a conda environment, whatever the file's name."""
    keys = table(document).keys()
    return "dependencies" in keys and keys <= {"name", "channels", "dependencies", "prefix", "variables"}


def read_conda(document: Any, manifest: ManifestBuilder) -> None:
    """Add the packages of a conda environment, its pip section included."""
    entries = items(table(document).get("dependencies"))
    manifest.indexes += [
        Index(str(channel), channel.line) for channel in texts(table(document).get("channels"))
    ]
    for entry in texts(entries):
        add_conda(entry, entry.line, manifest)
    for entry in (entry for section in entries for entry in texts(table(section).get("pip"))):
        add_entry(entry, entry.line, manifest)
    # `conda env export` lists the system libraries as well, which nobody writes down by hand.
    manifest.is_lock = any(r.name in ("ca-certificates", "_libgcc_mutex") for r in manifest.requirements)
