"""What new environments hold, and what the indexes that repos name have. None of those is contacted."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache

from packaging.markers import Marker
from packaging.version import Version

from valhalla.knowledge.torch_builds import all_builds, series_of

#: The setuptools that `python -m venv` puts in, by `ensurepip` of each series' last release. From 3.12, none.
BUNDLED_SETUPTOOLS = {"3.7": "47.1.0", "3.8": "56.0.0", "3.9": "79.0.1", "3.10": "79.0.1", "3.11": "79.0.1"}
#: Names that refuse to install, by their pages on PyPI, and what is meant. sklearn 0.0 still installs.
PLACEHOLDERS = {"pytorch": "torch", "sklearn": "scikit-learn"}
TORCH_FAMILY = ("torch", "torchvision", "torchaudio")
#: Nothing could be compiled for numpy 2 before its first release candidate.
FIRST_OF_NUMPY_2 = date(2024, 3, 30)
#: An earlier pip runs a setup.py with no pyproject.toml in place, where setuptools and wheel are installed.
ISOLATES_ALL_FROM = Version("25.3")
# Each one's setup.py imports torch, and no pyproject.toml asks for it. nvdiffrast's tags are older.
_BUILT_WITH_TORCH = re.compile(
    r"git\+https://github\.com/(?:nvlabs/nvdiffrast(?:\.git)?/?(?:#.*)?|(?:facebookresearch/(?:detectron2|pytorch3d)"
    r"|nvlabs/tiny-cuda-nn|graphdeco-inria/diff-gaussian-rasterization)(?:\.git)?/?(?:[@#].*)?)",
    re.IGNORECASE,
)
# These pack files as they are, unless a script of the project's own hooks into the build.
_ONLY_PACKS = re.compile(
    r"(?i)(?:hatchling|hatch.(?:vcs|fancy.pypi.readme|requirements.txt)|flit(?:.core)?|uv.build|wheel|"
    r"poetry(?:.core|.dynamic.versioning)?|pdm.backend)(?![\w.-])"
)
_BUILD_HOOK = re.compile(r"(?:\w+/)?\w*build\w*\.py")
_TORCH_INDEX = re.compile(r"pytorch.*?/(?:(nightly)/|test/)?(cu\d+|cpu|rocm[\d.]+|xpu|torch_stable|whl/?$)")
_MIRROR = re.compile(
    r"\w+://(?:pypi\.(?:python\.)?\w+|(?:pypi|mirrors?|repo)\.(?:\w+\.)?"
    r"(?:tsinghua|aliyun|ustc|douban(?:io)?|tencent|huaweicloud|bfsu|sjtu|nju|zju|baidu|163)\.(?:com|edu\.cn))"
    r"(?:/|$)"
)
# Every variable that markers test in practice is given, so that results do not depend on the host.
_LINUX = {
    "implementation_name": "cpython",
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_python_implementation": "CPython",
    "platform_release": "6.0.0",
    "platform_system": "Linux",
    "sys_platform": "linux",
}


@cache
def marker_holds(marker: str, python: str) -> bool:
    """Whether a requirement applies on x86-64 Linux. One that cannot be evaluated does."""
    try:
        versions = {"python_version": python, "python_full_version": f"{python}.0"}
        return not marker or "extra" in marker or Marker(marker).evaluate(_LINUX | versions)
    except (ValueError, KeyError, RecursionError):
        return True


def last_torch(build: str, is_conda: bool = False) -> dict[str, str]:
    """The caps on torch and its companions under a build, such as `cu118`, that has ended."""
    cuda = re.sub(r"cu(\d+)(\d)", r"\1.\2", build)
    rows = [row for row in all_builds() if (row.kind == "conda") is is_conda]
    ends = [series_of(row.torch[1]) for row in rows if cuda in row.cuda]
    ends = ends or [series_of(row.torch[1]) for row in rows]
    major, minor = max(ends)
    if (major, minor) == max(series_of(row.torch[1]) for row in all_builds()):
        return {}
    return companions_of(f"{major}.{minor}") | {"torch": f"<{major}.{minor + 1}"}


def companions_of(torch: str) -> dict[str, str]:
    """The caps that keep to a release of torch. torchaudio no longer pins it, though it is built for one."""
    major, minor = series_of(torch)
    if major == 1:
        return {"torchvision": f"<0.{minor + 2}", "torchaudio": f"<0.{minor + 1}"}
    return {"torchvision": f"<0.{minor + 16}", "torchaudio": f"<2.{minor + 1}"} if major == 2 else {}


def torch_build_at(address: str) -> str | None:
    """For one of PyTorch's indexes, its build: "" where it has several. None for any other index."""
    found = _TORCH_INDEX.search(address[:300])
    return found and ("" if found[2].startswith(("torch_", "whl")) else found[2])


def is_public_index(address: str) -> bool:
    """Whether all that it holds is public under the same names."""
    is_channel = bool(re.fullmatch(r"[a-z][\w-]*(?:/label/[\w.-]+)?", address))  # of conda's public host
    return is_channel or bool(_MIRROR.match(address)) or torch_build_at(address) is not None


def is_main_branch(name: str, address: str) -> bool:
    """Whether an address is the default branch of a package's makers, and so no fork or old commit."""
    found = re.fullmatch(
        r"git\+https://github\.com/([\w-]+)/[\w.-]+/?(?:@main|@master)?(?:#egg=.*)?", address
    )
    return bool(found and found[1].lower() in ("huggingface", name))


def builds_with_torch(address: str) -> bool:
    """Whether the project at a git address is known to need torch for its build, and not to declare that."""
    return bool(_BUILT_WITH_TORCH.fullmatch(address))


def may_compile(build_tools: Iterable[str], folder: str, paths: Iterable[str]) -> bool:
    """Whether a backend other than setuptools may compile anything of the project in a folder."""
    has_hook = any(_BUILD_HOOK.fullmatch(path.removeprefix(folder).lstrip("/")) for path in paths)
    return has_hook or not all(map(_ONLY_PACKS.match, build_tools))
