"""Keeps credentials found in a reviewed repo out of reports."""

import re

_SECRET = re.compile(
    r"""(?<=://)[^/\s@:]*:[^/\s@]+(?=@) | (?<=://)[\w-]{20,}(?=@)
      | \b(?:hf_|ghp_|gho_|ghs_|ghu_|github_pat_|glpat-|sk-|xox[abp]-|AKIA|AIza)(?=[\w-]*[A-Z\d])[\w-]{16,}""",
    re.VERBOSE,
)
_ASSIGNED = re.compile(
    r"""(?i)((?:api[_-]?key|secret(?:[_-]?key)?|passw(?:or)?d|(?:access|auth|api|hf)[_-]?token|(?<![\w-])token)"""
    r"""["'\]]*\s*[:=]\s*\\?["'])[^"'\s\\]{6,}|([?&](?:token|key|sig|signature|password)=)[^&\s"']+"""
)


def masked(text: str) -> str:
    """`text` with URL credentials, well-known token forms and assigned secrets as `***`."""
    return _ASSIGNED.sub(lambda found: f"{found[1] or found[2]}***", _SECRET.sub("***", text))
