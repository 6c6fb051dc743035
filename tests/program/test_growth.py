"""More input costs no more than its share of work, and the look-ups that allow it miss nothing."""

import cProfile
import difflib
import pstats

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import inputs
from valhalla.pipeline import review_of
from valhalla.program.installs.importable import Providers, provides
from valhalla.program.spelling import Vocabulary


@pytest.mark.parametrize("axis", inputs.AXES)
def test_the_calls_grow_no_faster_than_the_input(index, axis):
    def calls(size):
        repo = index(inputs.AXES[axis](size))
        with cProfile.Profile() as profile:
            review_of(repo)
        return pstats.Stats(profile).total_calls

    calls(40)  # loads the tables
    assert calls(160) < 4.4 * calls(40)


WORDS = st.sampled_from(
    ["py", "torch", "yaml", "lib", "a", "kit", "gpu", "opencv", "cv2", "averylongnameindeed"]
)
NAMES = st.lists(WORDS, min_size=1, max_size=3)


@given(st.lists(NAMES.map("-".join), unique=True), NAMES, st.sampled_from(["", "_", "."]))
def test_the_index_of_providers_agrees_with_trying_each(names, parts, joint):
    module = joint.join(parts)
    assert Providers(names).of(module) == [name for name in names if provides(name, module)]


@pytest.mark.parametrize("typo", ["--optoin-17", "--option", "--opt-299", "--unrelated"])
def test_the_closest_of_many_names_is_the_one_that_difflib_picks(typo):
    names = [f"--option-{n}" for n in range(300)]
    expected = next(iter(difflib.get_close_matches(typo, names, 1, 0.72)), None)
    assert Vocabulary(names).closest(typo, 0.72) == expected
