"""What each request tells the Hub.

The client's own headers name the installed torch and the user's coding tool, and cost a request of their own.
Its switch for that is global, and so belongs to the calling program.
"""

from urllib.parse import urljoin, urlsplit

from huggingface_hub import constants, get_token
from huggingface_hub.utils import hf_raise_for_status, http_backoff  # type: ignore[attr-defined]

from valhalla.sources.hub_address import is_public_hub

_MOST_REDIRECTS = 10


def headers_for(url_token: str | None) -> dict[str, str]:
    """Our name and the user's token. One from a huggingface.co URL was not meant for a mirror."""
    token = url_token if is_public_hub(constants.ENDPOINT) else None
    if not token and not constants.HF_HUB_DISABLE_IMPLICIT_TOKEN:
        token = get_token()
    return {"user-agent": "valhalla"} | ({"authorization": f"Bearer {token}"} if token else {})


def size_at(url: str, url_token: str | None, timeout: float, retries: int) -> int | None:
    """What `get_hf_file_metadata` asks, which always builds the client's headers."""
    headers = headers_for(url_token) | {"accept-encoding": "identity"}
    for _ in range(_MOST_REDIRECTS):
        reply = http_backoff(
            "HEAD", url, headers=headers, timeout=timeout, max_retries=retries, follow_redirects=False
        )
        hf_raise_for_status(reply)
        size = reply.headers.get("x-linked-size", "")
        if size or not reply.has_redirect_location:
            size = size or reply.headers.get("content-length", "")
            return int(size) if size.isdecimal() else None
        earlier, url = url, urljoin(url, reply.headers["location"])
        if _origin(url) != _origin(earlier):
            headers.pop("authorization", None)
    return None


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port
