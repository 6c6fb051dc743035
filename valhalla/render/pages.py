"""Fills the Jinja templates."""

import base64
import hashlib
import re
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from valhalla.model.capacity import Capacity
from valhalla.model.review import Location, Review
from valhalla.model.terms import Dimension, Zone
from valhalla.model.text import Message, say
from valhalla.render import capacity as sizing
from valhalla.render import config, deployment, graph, hardware, phrases
from valhalla.render.escaping import Markdown, html_prose, markdown_code, markdown_prose, plain
from valhalla.render.languages import speaking
from valhalla.render.links import link_to
from valhalla.render.plot import plot_of


def page(template: str, review: Review) -> str:
    """One template, filled from the review."""
    is_html = ".html" in template
    cite = partial(_html_citation if is_html else _markdown_citation, review)
    with speaking(review.language):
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
    environment.globals |= {
        "say": say,
        "word": Message,
        "phrases": phrases,
        "config": config,
        "graph": graph,
        "hardware": hardware,
        "sizing": sizing,
        "plot_of": plot_of,
        "deploying": deployment,
        "headings": _headings,
        "script_hash": _script_hash,
        "Zone": Zone,
        "Dimension": Dimension,
    }
    return environment


def _headings(sections: Markup) -> list[tuple[str, Markup]]:
    """The id and title of each section, for the table of contents."""
    return [(found[1], Markup(found[2])) for found in re.finditer(r'<h2 id="([\w-]+)">([^<]*)', sections)]


def _script_hash(name: str) -> str:
    """Lets the page's policy run this script and no other."""
    script = _environment(True).get_template(name).render()
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


def _cited(review: Review | None, location: Location | None) -> tuple[str, str | None]:
    """The place as text, and the page that shows it."""
    if location is None:
        return "", None
    return phrases.place(location), link_to(*deployment.home_of(review, location)) if review else None


def _html_citation(review: Review | None, location: Location | None) -> Markup:
    place, link = _cited(review, location)
    if link:
        return Markup('<a class="place" href="{}">{}</a>').format(link, plain(place))
    return Markup('<span class="place">{}</span>').format(plain(place)) if place else Markup()


def _markdown_citation(review: Review | None, location: Location | None) -> Markdown:
    place, link = _cited(review, location)
    return Markdown(f"[{markdown_code(place)}]({link})") if link else markdown_code(place)
