"""Fills the Jinja templates."""

from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from valhalla.model.review import Location, Review, Target
from valhalla.model.terms import Dimension, Zone
from valhalla.model.text import say
from valhalla.render import phrases, team_phrases
from valhalla.render.escaping import Markdown, html_prose, markdown_code, markdown_prose, plain
from valhalla.render.links import link_to


def page(template: str, review: Review) -> str:
    """One template, filled from the review."""
    cite = partial(_html_citation if ".html" in template else _markdown_citation, review.target)
    return fill(template, review=review, cite=cite)


def fill(template: str, **values: object) -> str:
    """One template, filled from any values. `cite_in(target, location)` cites a place in any repo."""
    is_html = ".html" in template
    cite_in = _html_citation if is_html else _markdown_citation
    return _environment(is_html).get_template(template).render(cite_in=cite_in, **values)


@cache
def _environment(is_html: bool) -> Environment:
    """Every value is escaped for its format, unless it is marked as finished."""
    environment = Environment(
        loader=PackageLoader("valhalla"),
        undefined=StrictUndefined,
        autoescape=is_html,
        finalize=None if is_html else markdown_prose,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"prose": html_prose, "plain": plain, "code": markdown_code}
    environment.globals |= {"say": say, "phrases": phrases, "Zone": Zone, "Dimension": Dimension}
    environment.globals["team_phrases"] = team_phrases
    return environment


def _html_citation(target: Target, location: Location) -> Markup:
    place, link = plain(phrases.place(location)), link_to(target, location)
    if link:
        return Markup('<a class="place" href="{}">{}</a>').format(link, place)
    return Markup('<span class="place">{}</span>').format(place) if place else Markup()


def _markdown_citation(target: Target, location: Location) -> Markdown:
    place, link = markdown_code(phrases.place(location)), link_to(target, location)
    return Markdown(f"[{place}]({link})") if link else place
