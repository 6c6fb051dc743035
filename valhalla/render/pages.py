"""Fills the Jinja templates."""

import base64
import hashlib
import re
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from valhalla.model.review import WHOLE_REPO, Location, Review, Target
from valhalla.model.terms import Dimension, Zone
from valhalla.model.text import Message, say
from valhalla.render import config, graph, phrases
from valhalla.render.escaping import Markdown, html_prose, markdown_code, markdown_prose, plain
from valhalla.render.languages import speaking
from valhalla.render.links import link_to


def page(template: str, review: Review) -> str:
    """One template, filled from the review."""
    is_html = ".html" in template
    cite = partial(_html_citation if is_html else _markdown_citation, review.target)
    with speaking(review.language):
        return _environment(is_html).get_template(template).render(review=review, cite=cite)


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


def _html_citation(target: Target, location: Location | None) -> Markup:
    location = location or WHOLE_REPO
    place, link = plain(phrases.place(location)), link_to(target, location)
    if link:
        return Markup('<a class="place" href="{}">{}</a>').format(link, place)
    return Markup('<span class="place">{}</span>').format(place) if place else Markup()


def _markdown_citation(target: Target, location: Location | None) -> Markdown:
    location = location or WHOLE_REPO
    place, link = markdown_code(phrases.place(location)), link_to(target, location)
    return Markdown(f"[{place}]({link})") if link else place
