"""Text as UTF-8 bytes."""

VOCABULARY = 256


def encode(text: str) -> list[int]:
    """One token for each byte."""
    return list(text.encode())


def decode(tokens: list[int]) -> str:
    """Replace broken characters, because sampling can stop in the middle of one."""
    return bytes(tokens).decode(errors="replace")
