"""A catalogue is keyed on the templates of `say`, so each must be a literal that its arguments fill."""

from string import Formatter

from scripts.list_messages import calls_in_python, calls_in_templates


def is_sound(template, names, unpacks):
    if not isinstance(template, str):
        return False
    fields = [(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None]
    wanted = {name for name, _ in fields}
    return (names <= wanted if unpacks else names == wanted) and all(
        spec.count("/") <= 1 for _, spec in fields
    )


def test_every_template_is_a_literal_that_matches_its_arguments():
    for calls in (list(calls_in_python()), list(calls_in_templates())):
        assert calls
        assert [place for place, *call in calls if not is_sound(*call)] == []
