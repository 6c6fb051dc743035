"""The weights that the docs link to, for the reader to download by hand."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from valhalla.analyses.fetches.addresses import Address, address_in, is_bulk
from valhalla.analyses.fetches.mentions import Mention
from valhalla.program.files import locate, stem_of
from valhalla.program.program import Program
from valhalla.program.recipes.guides import is_for_later
from valhalla.records.answers.fetches import Content, Origin
from valhalla.records.answers.sites import sharing_site
from valhalla.records.terms import Reach

_ON_WEIGHTS = re.compile(
    r"(?i)weights|checkpoint|ckpt|(?:pre-?)?trained|model[ _-]?(?:zoo|card|prep|download)|\bmodels\b|"
    r"(?:download|prepar)\w* .{0,30}model|权重|预训练|模型(?:下载|库|列表|准备)|下载模型"
)
_ON_USE = re.compile(
    r"(?i)download|prepar|install|set ?up|usage|\buse\b|start|infer|demo|\btest|\brun|\bmodel\b|"
    r"下载|安装|使用|推理|模型"
)
_ON_OTHERS = re.compile(
    r"(?i)data|benchmark|news|updates?\b|acknowledg|related|communit|third|citation|数据|致谢|更新|新闻"
)
_ON_NEWS = re.compile(r"(?i)news|updates?\b|更新|新闻")
_ON_RESULTS = re.compile(r"(?i)result|visual|gallery|结果")
_PAGE_OF_WEIGHTS = re.compile(r"(?i)/(?:models|checkpoints|weights|model[_-]?zoo)/?$")
_RELEASES = re.compile(r"https://github\.com/[^/]+/([^/]+)/releases(?:/(?:tag/[^/]+|latest))?/?")
_CODE_HOST = re.compile(
    r"https?://(?:www\.)?(?:github\.com|gitlab\.com|gitee\.com|[\w.]*pytorch\.org|ollama\.com)/"
)


class Link(NamedTuple):
    """A link that leads to weights."""

    mention: Mention
    is_asked: bool  # under a heading on getting weights for first use
    is_page: bool = False  # a shared folder or a list of releases, whose address does not tell what it holds


def links_of(repo: Program) -> Iterator[Link]:
    """Those of the front pages, and of a page on the models that they link to."""
    zoos = (path for path, _ in repo.book.linked if path in repo.files and _ON_WEIGHTS.search(stem_of(path)))
    for path in dict.fromkeys([*repo.book.front_pages, *zoos]):
        file, is_front = repo.files[path], path in repo.book.front_pages
        if not (outline := file.facts.outline):
            continue
        top = next((each.line for each in outline.sections[:1] if each.level == 1), 0)
        for link in outline.links:
            if not (address := address_in(link.text)):
                continue
            titles = [each.title for each in outline.sections_at(link.line) if each.line > top]
            # A page may give its news a higher level than all that follows.
            titles = [title for title in titles[:-1] if not _ON_NEWS.search(title)] + titles[-1:]
            titles = titles if is_front else [stem_of(path), *titles]
            is_later = any(is_for_later(title) and not _ON_WEIGHTS.search(title) for title in titles)
            is_on_weights = _heading_on(titles) is _ON_WEIGHTS
            mention = Mention(
                address._replace(content=Content.MODEL), locate(file, link.line), Reach.CONDITIONAL, False
            )
            if address.content is Content.MODEL and (not address.file or is_bulk(address)):
                is_file = bool(address.file) and _heading_on(titles) is _ON_USE
                yield Link(mention, is_front and (is_on_weights or is_file) and not is_later)
            elif _holds_weights(repo, address, titles):
                yield Link(mention, is_on_weights and not is_later, is_page=True)
            elif sharing_site(address.name) and _heading_on(titles) in (None, _ON_USE):
                yield Link(mention._replace(address=address), is_asked=False, is_page=True)


def _heading_on(titles: Sequence[str]) -> re.Pattern[str] | None:
    """The innermost heading that tells decides."""
    kinds = (_ON_WEIGHTS, _ON_OTHERS, _ON_RESULTS, _ON_USE)
    found = [kind for title in reversed(titles) for kind in kinds if kind.search(title)]
    # "Download" says what to do, and the heading above it says with what.
    return next((kind for kind in found if kind is not _ON_USE), found[0] if found else None)


def _holds_weights(repo: Program, address: Address, titles: Sequence[str]) -> bool:
    if address.origin is not Origin.URL or address.content is Content.CODE:
        return False
    kind, releases = _heading_on(titles), _RELEASES.fullmatch(address.name)
    if sharing_site(address.name) or (releases and repo.named.is_own_name(releases[1])):
        is_training = any(is_for_later(title) and not _ON_USE.search(title) for title in titles)
        return kind is _ON_WEIGHTS or (kind is _ON_USE and not is_training)
    if is_bulk(address):
        return kind is _ON_WEIGHTS
    is_own_site = any(
        name.rpartition("+")[2].lower() in address.name.lower() for name in repo.named.own_names
    )
    return is_own_site and bool(_PAGE_OF_WEIGHTS.search(address.name)) and not _CODE_HOST.match(address.name)
