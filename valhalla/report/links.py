"""Links to the cited line at the reviewed commit."""

import posixpath
import re
from urllib.parse import quote

from valhalla.records.places import WHOLE_REPO, Location
from valhalla.records.review import Target

_HOSTED = re.compile(
    r"(?P<scheme>\w+://)?(?:[\w.-]+@)?(?:www\.)?"
    r"(?P<host>github\.com|gitlab\.com|gitee\.com|huggingface\.co)"
    r"(?(scheme)(?::\d+)?/|[/:])(?P<repo>[\w./-]+?)(?:\.git)?/?"
)
_RENDERED = (".md", ".mdx", ".markdown", ".rst", ".ipynb")


def link_to(target: Target, location: Location) -> str | None:
    """The page that shows the line, where the host is known and the commit has the file as it was read."""
    found = _HOSTED.fullmatch(target.url or "")
    if not found or not target.commit or location == WHOLE_REPO:
        return None
    if any(f"{location.path}/".startswith(f"{changed}/") for changed in target.uncommitted):
        return None
    path = quote(posixpath.join(target.subfolder or "", location.path), errors="replace")
    view = "-/blob" if found["host"] == "gitlab.com" else "blob"
    page = f"https://{found['host']}/{found['repo']}/{view}/{quote(target.commit)}/{path}"
    if location.line is None:
        return page
    return f"{page}{'?plain=1' * path.lower().endswith(_RENDERED)}#L{location.line}"
