"""Fills the Jinja templates."""

import base64
import hashlib
import marshal
import re
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template, meta
from markupsafe import Markup, escape

from valhalla.records.capacity import Capacity
from valhalla.records.places import WHOLE_REPO, Location
from valhalla.records.review import Review, Target
from valhalla.records.team_view import as_judged
from valhalla.records.terms import Dimension, Zone
from valhalla.records.text import Message, say, sentences
from valhalla.report import capacity as sizing
from valhalla.report import config, deployment, filters, graph, hardware, phrases, team_phrases
from valhalla.report.answers import screen, starts
from valhalla.report.escaping import Markdown, html_prose, markdown_code, markdown_link, markdown_prose, plain
from valhalla.report.languages import language_tag, speaking
from valhalla.report.links import link_to
from valhalla.report.plot import plot_of

_Citer = Callable[..., str]
_COMPILED: ContextVar[Callable[[], Mapping[str, bytes]]] = ContextVar("compiled", default=dict)


def page(template: str, review: Review) -> str:
    """One template, filled from the review."""
    with speaking(review.language):
        review = as_judged(review)
        return fill(template, review=review, cite=partial(_in_review, _citer(template), review))


def capacity_page(template: str, capacity: Capacity) -> str:
    """One template, filled from an estimate that belongs to no review."""
    return fill(template, capacity=capacity, cite=partial(_citer(template), None))


def fill(template: str, **values: object) -> str:
    """One template, filled from any values. `cite_in(target, location)` cites a place in any repo."""
    return _environment(".html" in template).get_template(template).render(cite_in=_citer(template), **values)


def compiled_reports() -> dict[str, bytes]:
    """The code of each template that the two reports are made of, for another process."""
    found: dict[str, bytes] = {}
    pending = [("report.md.jinja", False), ("report.html.jinja", True)]
    for name, is_html in pending:
        if (key := f"{name} {is_html}") not in found:
            environment = _environment(is_html)
            source, path, _ = PackageLoader("valhalla").get_source(environment, name)
            tree = environment.parse(source, name, path)
            pending += ((part, is_html) for part in meta.find_referenced_templates(tree) if part)
            found[key] = marshal.dumps(environment.compile(tree, name, path))
    return found


@contextmanager
def compiled_by(source: Callable[[], Mapping[str, bytes]]) -> Iterator[None]:
    """Within it, a template's code is taken from what gives `compiled_reports()`, once one is needed."""
    token = _COMPILED.set(cache(source))
    try:
        yield
    finally:
        _COMPILED.reset(token)


class _Loader(PackageLoader):
    def load(
        self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> Template:
        if code := _COMPILED.get()().get(f"{name} {environment.autoescape}"):
            return Template.from_code(environment, marshal.loads(code), globals or {})
        return super().load(environment, name, globals)


@cache
def _environment(is_html: bool) -> Environment:
    """Every value is escaped for its format, unless it is marked as finished."""
    environment = Environment(
        loader=_Loader("valhalla"),
        undefined=StrictUndefined,
        optimized=False,  # a template is filled once, and folding its constants is a quarter of compiling it
        autoescape=is_html,
        finalize=None if is_html else markdown_prose,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"prose": html_prose, "plain": plain, "code": markdown_code}
    environment.globals |= {
        "say": say,
        "sentences": sentences,
        "word": Message,
        "language_tag": language_tag,
        "phrases": phrases,
        "config": config,
        "filters": filters,
        "graph": graph,
        "team_phrases": team_phrases,
        "hardware": hardware,
        "starting": starts,
        "screen": screen,
        "heading_anchor": _heading_anchor,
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


def _heading_anchor(heading: object) -> Markdown:
    """The id that GitHub and GitLab give a Markdown heading."""
    return Markdown(re.sub(r"[^\w -]", "", str(heading).lower()).replace(" ", "-"))


def _script_hash(name: str) -> str:
    """Lets the page's policy run this script and no other."""
    script = _environment(True).get_template(name).render()
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


def _citer(template: str) -> _Citer:
    return _html_citation if ".html" in template else _markdown_citation


def _in_review(citer: _Citer, review: Review, location: Location | None) -> str:
    """A place in a joined model is shown with its prefix, and linked to the model's own repo."""
    return citer(*deployment.home_of(review, location), location) if location else citer(None, WHOLE_REPO)


def _html_citation(target: Target | None, location: Location, shown: Location | None = None) -> Markup:
    place, link = plain(phrases.place(shown or location)), target and link_to(target, location)
    if link:
        return Markup(f'<a class="place" href="{escape(link)}">{escape(place)}</a>')
    return Markup(f'<span class="place">{escape(place)}</span>' if place else "")


def _markdown_citation(target: Target | None, location: Location, shown: Location | None = None) -> Markdown:
    return markdown_link(phrases.place(shown or location), link_to(target, location) if target else None)
