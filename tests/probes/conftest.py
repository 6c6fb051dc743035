import pytest


@pytest.fixture
def told(found):
    """One rule's findings, each as "severity location", joined by commas."""
    return lambda rule, files: ", ".join(f"{f.severity} {f.location}" for f in found(rule, files))
