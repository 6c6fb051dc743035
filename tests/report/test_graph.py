import itertools

from hypothesis import given
from hypothesis import strategies as st

from valhalla.records.review import Module
from valhalla.records.terms import Zone
from valhalla.report.graph import WIDTH, picture_of


def module(path, *imports, zone=Zone.MODEL, cycle=None):
    return Module(path, zone, 10, imports, cycle)


def test_importers_stand_above_and_an_implied_arrow_is_left_out():
    picture = picture_of(
        [module("a.py", "b.py", "c.py"), module("b.py", "c.py"), module("c.py"), module("d.py")]
    )
    assert [(box.path, len(box.arrows)) for box in picture.boxes] == [("a.py", 1), ("b.py", 1), ("c.py", 0)]
    assert [box.y for box in picture.boxes] == sorted({box.y for box in picture.boxes})
    assert picture.left_out == 1


def test_only_the_arrows_of_a_cycle_are_marked():
    boxes = picture_of(
        [module("a.py", "b.py", cycle=1), module("b.py", "a.py", cycle=1), module("run.py", "a.py")]
    ).boxes
    marks = {box.path: [arrow.is_in_cycle for arrow in box.arrows] for box in boxes}
    assert marks == {"a.py": [True], "b.py": [True], "run.py": [False]}


def test_tests_alone_make_no_picture():
    assert picture_of([module("a.py"), module("test_a.py", "a.py", zone=Zone.TESTS)]) is None


def test_a_large_package_is_folded():
    models = [module(f"lib/models/m{n}/net.py", "lib/base.py") for n in range(500)]
    boxes = picture_of([*models, module("lib/base.py")]).boxes
    assert len(boxes) <= 30
    assert sum(len(box.modules) for box in boxes) == 501


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 120)), min_size=1, max_size=200))
def test_boxes_are_few_and_never_overlap(pairs):
    def path(number):
        return f"p{number % 7}/q{number % 3}/m{number}.py"

    modules = [module(path(n), *(path(b) for a, b in pairs if a == n != b)) for n in range(121)]
    picture = picture_of(modules)
    boxes = getattr(picture, "boxes", [])
    assert len(boxes) <= 30
    assert all(0 <= picture.left <= box.x <= picture.left + picture.width - box.width for box in boxes)
    if boxes:  # with no empty side, which is all that a phone would show
        assert picture.left + picture.width <= WIDTH
        assert min(box.x for box in boxes) - picture.left < 20
    assert all(a.y != b.y or abs(a.x - b.x) >= a.width for a, b in itertools.combinations(boxes, 2))
