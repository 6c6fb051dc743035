"""Which reader a path gets."""

import re
from functools import lru_cache

from valhalla.parse.manifests.formats import manifest_readers
from valhalla.records.facts.files import Format

# The first match wins. Paths are lower-cased and start with "/".
_PATTERNS = {
    Format.SETUP_PY: r"/setup\.py",
    Format.PYTHON: r"\.pyw?",
    Format.NOTEBOOK: r"\.ipynb",
    Format.PYPROJECT: r"/pyproject\.toml",
    Format.LOCK: r"/(?:(?:uv|poetry|pdm|pixi|pipfile)\.lock|pylock(?:\.[\w-]+)?\.toml|conda-lock\.ya?ml)",
    Format.REQUIREMENTS: r"(?:(?:requirements?|constraints|pip[_-]?freeze|/reqs?\b|/deps\b)"
    r"[^/]*\.(?:txt|in|pip|lock)"
    r"|/(?:requirements?|reqs|deps|dependencies)[^/]*/(?:[^/]+/)?(?!readme|cmakelists|licen)[^/]+\.(?:txt|in|pip))",
    Format.MODEL_CONFIG: r"/(?:(?:(?:generation|tokenizer|adapter|(?:pre)?processor)_)?config|params|"
    r"special_tokens_map|added_tokens|chat_template|model_index)\.json",
    Format.TOKENIZER: r"/tokenizer\.json",
    Format.WEIGHT_INDEX: r"\.(?:safetensors|bin)\.index\.json",
    Format.CHAT_TEMPLATE: r"/(?:chat_template|additional_chat_templates/[^/]+)\.jinja",
    Format.COG: r"/cog\.ya?ml",
    Format.CI: r"(?:/\.(?:github/(?:workflows|actions)|circleci|buildkite|azure[\w-]*|"
    r"lightning/workflows|gitlab)/.+"
    r"|/(?:\.gitlab-ci|\.travis|azure-pipelines|\.drone|cloudbuild|bitbucket-pipelines))\.ya?ml",
    Format.CONDA: r"/(?:environment|conda)[^/]*\.ya?ml",
    Format.YAML: r"\.ya?ml",
    # Most JSON is data, and can be huge, so only what is named like settings is read.
    Format.JSON: r"(?:conf|cfg|param|setting|args|option|/opts?\b|hyper|recipe|preset|deepspeed|/ds[_-]|zero)"
    r"[^.]*(?:\.[^.]+){0,4}\.json[5c]?",
    Format.TOML: r"\.toml",
    Format.INI: r"(?<!/tox)\.(?:ini|cfg)",
    Format.DOTENV: r"(?:/\.env(?:\.\w+)?|\.env|/env\.(?:example|sample|template))",
    Format.LICENCE: r"/(?:[^/.]*[-_ ])?(?:licen[sc]e|copying)"
    r"(?:[-_ ][^/.]*|\.(?:apache|mit|bsd|code|models?|weights))?(?:\.(?:txt|md|rst))?",
    Format.MARKDOWN: r"\.(?:md|mdx|markdown)",
    Format.RST: r"(?:\.rst|/(?:readme|install)(?:\.txt)?)",
    Format.SHELL: r"(?:\.(?:sh|bash|slurm|sbatch)|/(?:makefile|justfile|jenkinsfile|tox\.ini)|/\.ci/[^/.]+)",
    Format.DOCKERFILE: r"(?:/(?:docker|container)file(?![^/]*\.dockerignore)[^/]*|\.dockerfile)",
    Format.PYTHON_VERSION: r"/\.python-version",
    Format.NATIVE: r"\.(?:cuh?|c|cc|cpp|cxx|h|hpp|hip)",
    Format.CMAKE: r"(?:/cmakelists\.txt|\.cmake)",
}
_PATHS_KEPT = 20_000  # each is asked about several times in a review
_MATCHERS = [(file_format, re.compile(f"(?:{pattern})$")) for file_format, pattern in _PATTERNS.items()]


@lru_cache(maxsize=_PATHS_KEPT)
def format_of(path: str) -> Format | None:
    """The format of a relative path, or None for a file that no reader takes."""
    if reader_of(path):
        return Format.MANIFEST
    rooted = "/" + path.lower()
    return next((file_format for file_format, matcher in _MATCHERS if matcher.search(rooted)), None)


@lru_cache(maxsize=_PATHS_KEPT)
def reader_of(path: str) -> str | None:
    """The discovered manifest reader that takes the file, if any."""
    name = path.rpartition("/")[2].lower()
    return next((key for key, reader in manifest_readers().items() if re.fullmatch(reader.names, name)), None)
