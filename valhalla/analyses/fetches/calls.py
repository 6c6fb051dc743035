"""The downloads that code makes, in the repo's files and in the examples of its docs."""

import re
from collections.abc import Iterator

from valhalla.analyses.bodies.contents import At, own_calls
from valhalla.analyses.config_trace.interpreter.values import Class, External, Scope
from valhalla.analyses.fetches.addresses import DRIVE_FILE, Address, address_in, id_in, is_bulk
from valhalla.analyses.fetches.commands import downloads_of
from valhalla.analyses.fetches.given import Given, Text
from valhalla.analyses.fetches.mentions import Load, Mention
from valhalla.analyses.fetches.packaged import packaged_models
from valhalla.analyses.fetches.running import Running, owner_of
from valhalla.analyses.fetches.switches import Switches
from valhalla.analyses.fetches.texts import Frame, Texts
from valhalla.knowledge import downloads
from valhalla.knowledge.downloads import Loader
from valhalla.records.answers.fetches import Content, Origin
from valhalla.records.facts import flow
from valhalla.records.facts.files import Command
from valhalla.records.terms import Reach

_ANY = re.compile("")
# With a blank for its whole file name, an address is one of weights only by what a caller might pass.
_ADDRESS = re.compile(r"://(?!.*/\*$)")
_STARTS_PROGRAM = ("system", "run", "call", "check_call", "check_output", "Popen")


class Calls:
    """Each call of a loader, with what it may be given."""

    def __init__(self, code: Running, given: Given) -> None:
        self._code, self._texts = code, Texts(code, given)
        self._switches = Switches(code, self._texts)
        #: Loads of what is no id or address, and so of a folder or file that a download may have filled.
        self.local: list[tuple[Text, Load]] = []
        self.mentions: list[Mention] = []
        for at in code.calls(self._called()):
            if code.way(at.scope, at.line)[0].may_run:
                self.mentions += self._of_call(at)
        self.mentions += self._by_shell()
        self.mentions += self._written_out(given)

    def _of_call(self, at: At) -> Iterator[Mention]:
        dotted, library = self._dotted(at)
        loader, row = downloads.loader_of(dotted), downloads.packaged_by(dotted) if library else None
        if not (loader or row):
            return
        here = self._texts.text(at.scope, "", at.line).under(*self._code.way(at.scope, at.line))
        if here.by_main and self._switches.is_off(at.scope, at.line):
            here = here.under(Reach.CONDITIONAL, False)
        for frame, reach, by_main in self._texts.entries(at.scope):
            way = here.under(reach, by_main)
            named = list(self._fetched(frame, way, at.call, loader, dotted, library)) if loader else []
            is_sole = reach is Reach.ALWAYS and by_main and len(named) == 1
            yield from (each._replace(is_sole=is_sole) for each in named)
            if row and not named:
                load = Load(dotted, library, way.location, builds=True, is_call=True)
                for address, text in packaged_models(self._texts, frame, at.call, row, dotted, way):
                    yield Mention(address, text.location, text.reach, text.by_main, load)

    def _called(self) -> list[str]:
        """The last words of the loaders that are called anywhere."""
        code = self._code
        pythons = filter(None, (code.repo.resolver.python(unit.path) for unit in code.units))
        names = {call.callee for python in pythons for call in python.calls}
        for scope in code.bodies.shown_by:
            names |= {self._dotted(at)[0] for at in own_calls(scope)}
        known = (name for name in names if downloads.loader_of(name) or downloads.packaged_by(name))
        return sorted({"from_pretrained", *(name.rpartition(".")[2] for name in known)})

    def _dotted(self, at: At) -> tuple[str, str]:
        """The call's name and its library. A class of the repo may inherit a library's loader."""
        code, scope, callee = self._code, at.scope, at.call.callee
        if outside := [value.name for value in code.named(scope, callee) if isinstance(value, External)]:
            last = (
                code.imported(scope, flow.written(callee).partition(".")[0], at.line) if outside[1:] else None
            )
            name = next((each for each in outside if last and each.startswith(last)), outside[0])
            return name, name.partition(".")[0] if "." in name else ""
        if not isinstance(callee, flow.Attr):
            return "", ""
        classes = [value.scope for value in code.named(scope, callee.base) if isinstance(value, Class)]
        classes += filter(None, [owner_of(scope)]) if flow.written(callee.base) in ("cls", "super") else ()
        inherited = (base for each in classes for base in code.bodies.outside_bases(each))
        bases = [base for base in inherited if not base.startswith("torch.")]
        library = bases[0].partition(".")[0] if bases and "." in bases[0] else ""
        is_followed = code.callees(scope, callee) and callee.name != "from_pretrained"
        is_own = classes and flow.written(callee.base) in ("cls", "super")
        name = f"{classes[-1].body.name}.{callee.name}" if is_own else flow.written(callee)
        return "" if is_followed else name, library

    def _fetched(
        self, frame: Frame, way: Text, call: flow.Invoke, loader: Loader, dotted: str, library: str
    ) -> Iterator[Mention]:
        scope, reach, by_main = frame.scope, way.reach, way.by_main

        def option(*names: str, position: int | None = None) -> list[str]:
            return [each.text for each in self._texts.argument(frame, call, position, *names)]

        sources = self._texts.argument(frame, call, loader.position, *loader.source)
        if library == "gdown" and not sources:  # it takes a file's id in place of the address
            ids = self._texts.argument(frame, call, None, "id")
            sources = [each._replace(text=DRIVE_FILE + each.text) for each in ids]
        if loader.names is Origin.TORCH_HUB and "local" in option("source"):
            return
        load = Load(
            dotted,
            library,
            way.location,
            loader.builds,
            loader.names is Origin.TORCH_HUB
            or loader.content is Content.CODE
            or "True" in option("trust_remote_code"),
            next(iter(option("subfolder")), None),
            is_call=loader.builds or not self._code.is_example(scope),
        )
        takes_folder = loader.names is not None and not (loader.is_id or loader.content)
        if not sources:
            self.local += [(way._replace(text="*"), load)] if takes_folder else []
            return
        revision, folder = next(iter(option("revision")), None), next(iter(option("local_dir")), "")
        files = option("filename", position=loader.file_position) if loader.file_position else []
        files = (
            ["*"] if len(sources) > 1 < len(set(map(downloads.format_of, files))) else files
        )  # whose is whose?
        content = Content.DATASET if "dataset" in option("repo_type") else loader.content
        is_checked = "True" in option("check_hash") or bool(
            option("hash_prefix", "known_hash", "file_hash", "md5")
        )
        is_saved = "True" in option("stream") or bool(re.search("download|retrieve", dotted))
        for text in (each.under(reach, by_main) for each in sources):
            address = address_in(text.text) or self._named(text.text, loader)
            if address is None:
                self.local += [(text, load)] if takes_folder else []
            elif is_bulk(address) or not loader.any_content or (is_saved and address.file == "*"):
                is_told = address.content is Content.DATASET
                address = address._replace(
                    revision=revision or address.revision,
                    content=address.content if is_told else content or address.content,
                )
                for file in files or [address.file]:
                    at = address._replace(file=file)
                    step = way.location if not load.is_call and reach is Reach.ALWAYS else None
                    yield Mention(at, text.location, text.reach, text.by_main, load, folder, is_checked, step)

    def _named(self, text: str, loader: Loader) -> Address | None:
        is_here = not loader.is_id and "/" in text and not self._code.repo.is_absent(text.partition("/")[0])
        return id_in(text, loader.names, loader.is_id) if loader.names and not is_here else None

    def idle(self) -> Iterator[Mention]:
        """Ids that are written in a loader's call, whether or not a recipe gets there."""
        for file in self._code.repo.shipped:
            for call in file.python.calls:
                loader = downloads.loader_of(call.callee) if call.first_text else None
                if loader and (address := self._named(call.first_text or "", loader)):
                    address = address._replace(content=loader.content or address.content)
                    yield Mention(address, file.at(call.line).location, Reach.IMPORTABLE, False)

    def paths_read(self) -> Iterator[str]:
        """The paths that the main recipe's command or example gives, and the checkpoints that it opens."""
        code = self._code
        yield from (word.rpartition("=")[2] for word in (code.main.arguments if code.main else ()))
        for scope in (scope for scope in code.bodies.shown_by if code.way(scope, 0)[1]):
            yield from (text.text for text in self._spelled(scope, _ANY))
        for at in code.calls(("load", "load_file")):
            if self._dotted(at)[1] in ("torch", "safetensors") and code.way(at.scope, at.line)[1]:
                found = self._texts.argument(self._texts.frame(at.scope), at.call, 0)
                yield from (text.text for text in found if text.by_main)

    def _spelled(self, scope: Scope, form: re.Pattern[str]) -> Iterator[Text]:
        """The strings that a body writes or builds in some form."""
        for step in scope.steps:
            for expr in flow.within(step.value):
                if isinstance(expr, flow.Const | flow.Pattern) and form.search(expr.text):
                    found = self._texts.of(self._texts.frame(scope), expr, step.line)
                    yield from (text.under(*self._code.way(scope, step.line)) for text in found)

    def _by_shell(self) -> Iterator[Mention]:
        """Commands that the code starts, as one string or as a list of words."""
        code = self._code
        for at in code.calls(_STARTS_PROGRAM):
            scope, call = at.scope, at.call
            reach, by_main = code.way(scope, call.line)
            if not (call.args and reach.may_run and self._dotted(at)[1] in ("os", "subprocess")):
                continue
            frame, first = self._texts.frame(scope), call.args[0]
            if isinstance(first, flow.Mix):
                words = (self._texts.of(frame, part, call.line) for part in first.parts)
                lines = [[each[0].text if each else "*" for each in words]]
            else:
                texts = self._texts.of(frame, first, call.line)
                lines = [re.findall(r"[^\s\"']+", part) for t in texts for part in re.split(r"&&|;", t.text)]
            for line in filter(None, lines):
                command = Command(tuple(line), (call.line,) * len(line))
                found = downloads_of(code.repo, code.repo.ground.files[scope.path], command, ())
                yield from (each._replace(reach=reach, by_main=by_main) for each in found)

    def _written_out(self, given: Given) -> Iterator[Mention]:
        """An address of weights has one use, even where the way to the download is not seen."""
        texts = [text for each in given.keys.values() for text in each if "://" in text.text]
        texts += (text for scope in self._code.naming("://") for text in self._spelled(scope, _ADDRESS))
        followed = {mention.address.name for mention in self.mentions}
        for text in (text.under(Reach.CONDITIONAL, True) for text in texts if text.reach.may_run):
            address = address_in(text.text)
            if address and address.name not in followed and downloads.format_of(address.file):
                yield Mention(address, text.location, text.reach, text.by_main)
