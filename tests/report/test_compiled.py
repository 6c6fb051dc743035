"""Templates that another process compiled give the same pages."""

import pytest
from jinja2 import Environment

from valhalla import render_report
from valhalla.report import pages


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_a_report_needs_no_other_template(reviewed, monkeypatch, format):
    review = reviewed({"a.py": "import torch\ndef load(path):\n    return torch.load(path + '<b>')"})
    expected, compiled = render_report(review, format), pages.compiled_reports()
    pages._environment.cache_clear()
    monkeypatch.delattr(Environment, "compile")
    with pages.compiled_by(lambda: compiled):
        assert render_report(review, format) == expected
