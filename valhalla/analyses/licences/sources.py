"""The places that put the code or a model under terms: licence files, pages, a card and a manifest."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from valhalla.analyses.repo import Repo
from valhalla.program.files import folder_of, locate
from valhalla.records.answers.commercial import Clause, Condition, Part, Permission, ReadIn, strictest
from valhalla.records.facts.licences import Licence, Provision, Stipulation, Subject
from valhalla.records.licences.names import by_name
from valhalla.records.places import Location

COPYLEFT = (Condition.SHARE_ALIKE, Condition.NETWORK_COPYLEFT)
_PAGE = re.compile(r"(?i)(?:readme(?:[._-](?:en|zh|cn|ch)\w*(?:-\w+)?)?|[\w-]*model[_-]?(?:card|zoo))\.\w+")
_WEIGHTS_FOLDER = re.compile(
    r"(?i)(?:(?:model|weight)s?[_-]licen[sc]es?|(?:model_)?weights|checkpoints?|ckpts?|pretrained\w*)(?:/([^/]+))?"
)
_APPLIES = re.compile(r"(?i)\bunder\b|subject to|governed|遵|采用|依照")
_OF_MODELS = re.compile(r"(?i)model|weight|checkpoint")
_FILE_WORDS = re.compile(
    r"(?i)licen[sc]es?|copying|agreement|models?|weights?|checkpoints?|diff|\.(?:txt|md|rst|pdf)$|[_-](?:zh|cn|en)\b"
)
_VARIANT = re.compile(r"[\d.]+[bm]?|tiny|mini|small|base|medium|large|giant|xl|dev|pro|turbo|chat|instruct")
# Too common in names to show that two belong together.
_COMMON = frozenset(
    {"tts", "the", "model", "models", "video", "image", "audio", "speech", "open", "net", "llm"}
)


@dataclass(frozen=True)
class Source:
    """Terms, and the place that applies them."""

    kind: ReadIn
    location: Location
    licence: str | None
    clauses: tuple[Clause, ...] = ()
    names: tuple[str, ...] = ()  # the models that it is about, if not all
    quote: str = ""
    allows_commerce: bool = False  # in so many words

    @property
    def permission(self) -> Permission:
        """By its strictest condition."""
        return strictest(clause.condition.permission for clause in self.clauses)

    @property
    def is_an_offer(self) -> bool:
        """Whether it only points to a commercial licence. Beside copyleft, that is no condition."""
        invites = self.has(Condition.REGISTRATION) and bool(re.search(r"(?i)contact|联系", self.quote))
        return self.licence is None and (invites or self.has(Condition.SEPARATE_LICENCE))

    def has(self, *conditions: Condition) -> bool:
        """Whether it sets any of these."""
        return any(clause.condition in conditions for clause in self.clauses)

    def likeness(self, model: str) -> int:
        """How many words of a model's name it gives, if it gives no others."""
        whole = set(words_in(model))
        owner = model.rpartition("/")[0].lower()
        given = (set(words_in(name.rpartition("/")[2])) for name in self.names)
        # Prose shortens the maker's name: "Acme Heron" for `acmeai/heron`.
        return max(
            (len(words & whole) for words in given if all(map(owner.startswith, words - whole))), default=0
        )


def by_its_name(kind: ReadIn, name: str, location: Location) -> Source:
    """A licence whose text is not at hand."""
    return Source(kind, location, name, tuple(Clause(each, location) for each in by_name(name).conditions))


def words_in(name: str) -> list[str]:
    """`Heron2.5-7B` has heron, 2.5 and 7b."""
    return re.findall(r"\d+(?:\.\d+)?(?:[bm](?![a-z]))?|[a-z]+", name.lower())


class Stated:
    """What one repo or release says of each part."""

    def __init__(self, repo: Repo, main: str = "") -> None:
        self._repo = repo
        self._is_release = repo.release.evidence is not None
        self._own_words = set(words_in(repo.snapshot.name))
        self._family = (self._own_words | set(words_in(main)[:3])) - _COMMON
        self._files = {path: file.facts.licence for path, file in repo.files.items() if file.facts.licence}
        own = (each.condition for file in repo.docs.licences for each in self._files[file.path].provisions)
        self._is_copyleft = any(condition in COPYLEFT for condition in own)
        self._linked: set[str] = set()
        self.sources: dict[Part, list[Source]] = {part: [] for part in Part}
        #: What the licence section says of other people's models, which counts even if no load is seen.
        self.pointed_out: list[Source] = []
        said = list(self._statements())
        self._states_code = any(Subject.CODE in s.subjects and self._is_own(s) for _, s in said)
        for path, statement in said:
            self._add_statement(path, statement)
        self._add_files()
        self._add_metadata()

    def _statements(self) -> Iterator[tuple[str, Stipulation]]:
        for file, page in self._repo.docs.pages:
            if file is self._repo.docs.readme or _PAGE.fullmatch(file.path):
                yield from ((file.path, statement) for statement in page.licensing)
        for file in self._repo.docs.licences:
            yield from ((file.path, statement) for statement in self._files[file.path].statements)

    def _is_own(self, statement: Stipulation) -> bool:
        names = [words_in(name.rpartition("/")[2]) for name in statement.names]
        firsts = [words[0] for words in names if words]
        own = {word for word in self._own_words - _COMMON if len(word) > 3}
        return (
            statement.is_ours
            or not statement.names
            or any(word in self._family or _VARIANT.fullmatch(word) or word == "v" for word in firsts)
            or any(own.intersection(words) for words in names)
        )

    def _add_statement(self, path: str, statement: Stipulation) -> None:
        sources = self._of_statement(path, statement)
        subjects, target = statement.subjects, self._target(statement) or ""
        if _OF_MODELS.search(target) and not {Subject.OTHER, Subject.WEIGHTS} & subjects:
            subjects = frozenset({Subject.WEIGHTS})
        if not self._is_own(statement):
            theirs = [replace(source, names=statement.names) for source in sources]
            if subjects & {Subject.WEIGHTS, Subject.PROJECT}:
                self.sources[Part.OTHER_MODEL] += theirs
            if statement.is_formal and Subject.WEIGHTS in subjects:
                self.pointed_out += theirs
            return
        variants = tuple(
            name
            for name in statement.names
            if any(map(_VARIANT.fullmatch, set(words_in(name)) - self._own_words))
        )
        # A name beside a variant's is one too: "Heron and Heron-2B".
        names = statement.names if variants else ()
        for source in sources:
            is_whole = Subject.PROJECT in subjects and Subject.CODE not in subjects
            for_models = bool(source.licence and by_name(source.licence).for_models)
            is_limit = source.permission.strictness > Permission.UNKNOWN.strictness
            is_limit = is_limit and not (self._is_copyleft and source.is_an_offer)
            # The code's licence is not the weights', but a limit on the whole binds them too.
            binds_all = is_limit and (
                source.licence is None
                or source.permission is Permission.NO
                or (self._states_code and source.kind is ReadIn.PAGE)
            )
            is_of_card = self._is_release or "card" in path.lower()
            is_of_models = variants or is_of_card or for_models
            if Subject.WEIGHTS in subjects or (is_whole and (is_of_models or binds_all)):
                self.sources[Part.WEIGHTS].append(replace(source, names=names))
            # Beside the code's own licence, only a bar on "this project" in so many words binds the code.
            is_barred = source.licence is None and statement.is_ours and not statement.names
            is_apart = self._states_code and not (is_barred and source.permission is Permission.NO)
            is_spared = is_apart or is_of_models or source.has(Condition.BASE_MODEL)
            # Words that only look like a title must not unsettle the code's licence file.
            is_sure = source.permission is not Permission.UNKNOWN or _APPLIES.search(statement.text)
            if is_sure and (Subject.CODE in subjects or (Subject.PROJECT in subjects and not is_spared)):
                self.sources[Part.CODE].append(source)

    def _of_statement(self, path: str, statement: Stipulation) -> list[Source]:
        """A licence's text, where the statement points to one, outweighs a freer name."""
        place = Location(path, statement.line)
        named = by_its_name(ReadIn.PAGE, statement.licence, place) if statement.licence else None
        clauses = (*(named.clauses if named else ()), *_clauses(path, statement.provisions))
        if any(p.condition in (Condition.USER_CAP, Condition.REVENUE_CAP) for p in statement.provisions):
            # A bar and a cap in one clause: the bar is waived below the cap.
            clauses = tuple(each for each in clauses if each.condition.permission is not Permission.NO)
        said = Source(
            ReadIn.PAGE, place, statement.licence, clauses, (), statement.text, statement.allows_commerce
        )
        if not (target := self._target(statement)):
            if statement.licence or clauses or statement.allows_commerce:
                return [said]
            is_of_model = Subject.WEIGHTS in statement.subjects or not self._is_own(statement)
            is_elsewhere = "://" in (statement.link or "") and is_of_model
            return [replace(said, clauses=(Clause(Condition.UNREAD, place),))] if is_elsewhere else []
        self._linked.add(target)
        text = self._of_file(target)
        if (
            named
            and Permission.UNKNOWN is not named.permission
            and named.permission.strictness > text.permission.strictness
        ):
            return [said]
        own = (*text.clauses, *_clauses(path, statement.provisions))
        return [
            replace(
                text, location=place, clauses=own, quote=statement.text, allows_commerce=said.allows_commerce
            )
        ]

    def _target(self, statement: Stipulation) -> str | None:
        """The licence file that a statement links to, or names by its title."""
        link = unquote(statement.link or "").partition("#")[0].partition("?")[0]
        if "://" not in link and (path := posixpath.normpath(link).lstrip("/")) in self._files:
            return path
        name = re.escape(self._repo.snapshot.name.rpartition("+")[2])
        is_here = re.search(rf"(?i)(?:github\.com|gitee\.com)/[^/]+/{name}/", link)
        title = set(words_in(statement.licence or ""))
        for path, licence in self._files.items():
            # An address may be of another repo's file, so that must not bring in a free licence.
            if link.endswith(f"/{path}") and (is_here or (licence.provisions and path != "LICENSE")):
                return path
            # "MIT" in the README means the repo's own MIT, with whatever was added to it.
            is_edited = any(p.text and p.condition is not Condition.THIRD_PARTY for p in licence.provisions)
            if (
                is_edited
                and path.partition(".")[0] == "LICENSE"
                and licence.basis == (statement.licence or "")
            ):
                return path
            if title and licence.provisions and not licence.basis and title <= set(words_in(licence.name)):
                return path
        return None

    def _of_file(self, path: str) -> Source:
        licence = self._files[path]
        name = licence.name.removesuffix(" (non-commercial)")
        is_plain = licence.basis and not any(each.text for each in licence.provisions)
        name = " and ".join(licence.standards) or licence.basis or name if is_plain else name
        return Source(ReadIn.FILE, Location(path, licence.line), name, _clauses(path, licence.provisions))

    def _add_files(self) -> None:
        code: list[str] = []
        for path in dict.fromkeys([*(file.path for file in self._repo.docs.licences), *self._files]):
            licence, folder = self._files[path], _WEIGHTS_FOLDER.fullmatch(folder_of(path))
            if ("/" in path and not folder) or re.search(r"(?i)data|third|font", path):
                continue
            label = " ".join(re.findall(r"[^\W_][^\s_]*", _FILE_WORDS.sub(" ", posixpath.basename(path))))
            is_codes = "code" in label.lower() and not folder
            is_models = bool(folder or _OF_MODELS.search(path))
            covers = Subject.WEIGHTS in licence.covers or (self._is_release and not label)
            if not is_codes and (is_models or covers):
                names = tuple(filter(None, [(folder and folder[1]) or label]))
                if not (names and path in self._linked):
                    self.sources[Part.WEIGHTS].append(replace(self._of_file(path), names=names))
            if is_codes or not (is_models or self._is_weights_alone(licence)):
                code.append(path)
        # Further files are translations, or those of borrowed code.
        self.sources[Part.CODE] += [self._of_file(path) for path in code[:1]]
        if unread := self._repo.release.unread_licence:
            place = Location(unread, None)
            is_models = self._is_release or bool(_OF_MODELS.search(unread))
            source = Source(ReadIn.FILE, place, None, (Clause(Condition.UNREAD, place),))
            self.sources[Part.WEIGHTS if is_models else Part.CODE].append(source)

    def _is_weights_alone(self, licence: Licence) -> bool:
        return self._states_code and licence.covers == {Subject.WEIGHTS} and not licence.standards

    def _add_metadata(self) -> None:
        repo, release = self._repo, self._repo.release
        card = [
            by_its_name(ReadIn.CARD, mention.text, Location(release.card_path or ".", mention.line))
            for mention in (release.licences or release.card("license"))
            if mention.text.lower() != "unknown"
        ]
        self.sources[Part.WEIGHTS if self._is_release else Part.CODE] += card
        code, project = self.sources[Part.CODE], repo.profile.project
        if self._is_release and not repo.code:
            code.clear()
        elif self._is_release and not code:
            code += card  # the card's licence is that of every file in the release
        elif not any(source.kind is ReadIn.FILE for source in code) and project and project.facts.licence:
            stated = project.facts.licence
            code.append(by_its_name(ReadIn.MANIFEST, stated.text[:60], locate(project.file, stated.line)))


def _clauses(path: str, provisions: Iterable[Provision]) -> tuple[Clause, ...]:
    return tuple(Clause(each.condition, Location(path, each.line), each.text) for each in provisions)
