from types import SimpleNamespace

import pytest

from valhalla.model.review import DimensionDetail
from valhalla.model.terms import Dimension, Zone
from valhalla.render.phrases import dimension_note, not_analysed


@pytest.mark.parametrize(("whole", "is_shown"), [(60, True), (50, True), (35, False)])
def test_the_weakest_zones_score_is_never_shown_above_the_whole(whole, is_shown):
    detail = DimensionDetail({Zone.MODEL: 50, Zone.DATA: 90}, Zone.MODEL)
    score = SimpleNamespace(dimensions={Dimension.TESTING: whole}, details={Dimension.TESTING: detail})
    note = dimension_note(SimpleNamespace(score=score), Dimension.TESTING).text
    assert Zone.MODEL.label.text in note
    assert ("50" in note) == is_shown


def test_what_was_not_analysed_is_named(reviewed):
    files = {"model.py": "x = 1", "broken.py": "def (", "kernel.cu": "", "third_party/lib/a.py": "x = 1"}
    sentence = not_analysed(reviewed(files)).text
    assert [word for word in ("broken.py", "CUDA", "vendored") if word not in sentence] == []
