"""Fills the Jinja templates."""

from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from valhalla.model.capacity import Capacity
from valhalla.model.review import Location, Review
from valhalla.model.terms import Dimension, Zone
from valhalla.model.text import say
from valhalla.render import capacity as sizing
from valhalla.render import deployment, phrases
from valhalla.render.escaping import Markdown, html_prose, markdown_code, markdown_prose, plain
from valhalla.render.links import link_to
from valhalla.render.plot import plot_of


def page(template: str, review: Review) -> str:
    """One template, filled from the review."""
    is_html = ".html" in template
    cite = partial(_html_citation if is_html else _markdown_citation, review)
    return _environment(is_html).get_template(template).render(review=review, cite=cite)


def capacity_page(template: str, capacity: Capacity) -> str:
    """One template, filled from an estimate that belongs to no review."""
    is_html = ".html" in template
    cite = partial(_html_citation if is_html else _markdown_citation, None)
    return _environment(is_html).get_template(template).render(capacity=capacity, cite=cite)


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
    environment.globals |= {"sizing": sizing, "plot_of": plot_of, "deploying": deployment}
    return environment


def _html_citation(review: Review | None, location: Location) -> Markup:
    place, link = plain(phrases.place(location)), review and link_to(*deployment.home_of(review, location))
    if link:
        return Markup('<a class="place" href="{}">{}</a>').format(link, place)
    return Markup('<span class="place">{}</span>').format(place) if place else Markup()


def _markdown_citation(review: Review | None, location: Location) -> Markdown:
    place, link = (
        markdown_code(phrases.place(location)),
        review and link_to(*deployment.home_of(review, location)),
    )
    return Markdown(f"[{place}]({link})") if link else place
