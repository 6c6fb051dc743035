"""What a page of docs covers, declares and explains."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from valhalla.parse.docs.gpu_memory import statements_in
from valhalla.parse.docs.markup import Block, BlockKind
from valhalla.parse.docs.occasions import occasions_in, warns_against
from valhalla.parse.docs.prose import gives_reason, words_of
from valhalla.parse.docs.stated_versions import add_stated_versions, add_words_of_needs
from valhalla.parse.licences import stipulations_in
from valhalla.parse.manifests.builder import ManifestBuilder
from valhalla.parse.shell import commands_in
from valhalla.records.facts.files import Command, DocumentFacts, Topic
from valhalla.records.facts.manifests import Mention, Voice

_NAME_AND_VERSION = re.compile(r" {0,8}[A-Za-z][\w-]{1,40} {1,20}(?:[<>=]= ?)?v?\d+\.\d[\w.+]{0,20} {0,8}")
_LONGEST_LINE = 4000
_SHELL_LANGUAGES = re.compile(
    r"|(?:ba|z)?sh|shell.*|console|terminal|te?xt|plain.*|cmd|bat|powershell|commandline|docker.*|py.*"
)
_SURELY_COMMAND = re.compile(
    r"^[ $]*(?:[A-Z_]+=\S+ )*"
    r"(?:(?:python3?|torchrun|bash) [\w./-]+\.(?:py|sh)\b|(?:pip3?|conda) (?:install|create) )",
    re.MULTILINE,
)
_PYTHON_SESSION = re.compile(r"(?m)^ *>>> *(?:from [\w.]+ )?import \w")
_QUOTES_COMMANDS = ("yaml", "yml", "toml", "json", "diff", "log", "output")
_INLINE_CODE = re.compile(
    r"`(?!python ?3\.\d)([^`]*\b(?:install|env create|uv add|python3?|torchrun) [^`]*)`"
)
_BARE_INSTALL = re.compile(r"\s*(?:[-*$>]\s+)?((?:pip3?|conda) install .*)")
# "To install Detectron2, follow..." names a package by a capital, a link or code marks.
_TOLD_TO_INSTALL = re.compile(
    r"(?:(?<!pip )\b[Ii]nstall(?:ed)? (?:[\[`*]+|(?=[A-Z]))|安装 ?[\[`*]*)([A-Za-z][\w-]*\w)(?![\w-]|"
    r" install)",
    re.ASCII,
)
_POINTS_TO_MANIFEST = re.compile(r"(?i)(?:\binstall|安装).{0,80}(?:requirements\.txt|environment\.ya?ml)")
_IMPORT = re.compile(r"^[ \t>]*(?:from|import)[ \t]+([A-Za-z_][\w.]*)", re.MULTILINE)
_INSTALLS = re.compile(
    r"\b(?:pip3?|conda|mamba|poetry|pdm|pixi|setup\.py) (?:\S+ )?(?:install|develop|env create)\b|"
    r"\buv (?:sync|add)\b|\bdocker (?:run|pull|build|compose)\b|\bmake (?:install|setup)\b"
)
_RUNS = re.compile(r"python[\d.]*|torchrun|accelerate|deepspeed|bash|sh|\./\S+|\S+\.(?i:sh|py)")
_USAGE_HEADING = re.compile(
    r"(?i)usage|quick ?start|get(?:ting)? started|inference|example|how to|\brun|demo|使用|快速|"
    r"推理|示例|运行"
)
_HARDWARE = re.compile(
    r"(?<![A-Za-z\d])(?:[AHV]100|[AH]800|[HB]200|H20|A10G?|A6000|L40S?|RTX ?\d{4}|[345]0[6-9]0(?:Ti)? GPU|"
    r"MI\d{3}X?|TPU|VRAM|Ampere|Hopper|Apple [Ss]ilicon|(?:NVIDIA|CUDA) GPUs?|(?:CUDA|"
    r"GPU)[- ](?:capable|enabled|compatible))"
    r"(?![A-Za-z\d])"
    r"|(?i:\d ?Gi?B?\b[^.\n]{0,30}\b(?:GPU|memory|RAM)|(?:GPU|memory)\b[^.\n]{0,40}\d ?Gi?B|GPU memory|"
    r"runs? on (?:the |a |any )?CPU|\d ?[x×]? ?GPUs|(?:single|multi)[- ]GPU|CPU[- ]only|"
    r"(?:needs?|requires?) an? GPU)|显存|显卡|\d ?[*x×张块] ?[2-5]0[6-9]0(?!\d)"
)
_TROUBLE_HEADING = re.compile(
    r"(?i)troublesh|\bFAQ|\bbugs?\b|error|(?:known|common) issues|常见问题|报错|^(?:Q|问题) ?\d"
)
_LEADS_OPTION = re.compile(r"(?i)\W*(?:if you|optional|to enable|如果|如需|若|可选)")
_ERROR_LINE = re.compile(r"(?m)^[\w.]*(?:Error|Exception|Warning): .*")
_WHY_HEADING = re.compile(r"(?i)^\W*why\b|design|rationale|motivation|how it works|为什么|设计|原理|动机")
_NO_EXPLANATION = re.compile(
    r"(?i)licen[sc]e|citation|acknowledg|contribut|contact|news|disclaimer|change ?log|\bupdates?\b|"
    r"projects using|related (?:projects|work)|致谢|引用|协议|声明|更新|友情链接"
)
# A mention under one of these headings is cited before an earlier one in passing.
_TOPIC_HEADINGS = {
    Topic.INSTALL: re.compile(r"(?i)install|set ?up|安装"),
    Topic.USAGE: _USAGE_HEADING,
    Topic.HARDWARE: re.compile(r"(?i)hardware|requirement|memory|硬件|显存|要求"),
}


class DocumentReader:
    """Reads one page's blocks in order."""

    def __init__(self, blocks: Iterable[Block], manifest: ManifestBuilder) -> None:
        self.commands: list[Command] = []
        self._manifest = manifest
        self._heading = ""
        self._lead = ""  # the prose just before a block
        self._words = 0
        self._topics: dict[Topic, int] = {}
        self._in_passing: dict[Topic, int] = {}
        self._under_own_heading: dict[Topic, int] = {}
        self._reasons: dict[str, int] = {}
        blocks = list(blocks)
        self._licensing = stipulations_in(blocks)
        self._hardware = statements_in(blocks)
        for block in blocks:
            if block.kind is BlockKind.HEADING:
                self._heading = re.sub(r"<[^>]*>|[*`]", "", block.text[:_LONGEST_LINE]).strip()
            elif block.kind is BlockKind.CODE:
                self._read_code(block)
            else:
                self._read_prose(block.text[:_LONGEST_LINE], block.line)
            if block.text.strip():
                is_prose = block.kind not in (BlockKind.HEADING, BlockKind.CODE)
                self._lead = block.text[:_LONGEST_LINE] if is_prose else ""

    def facts(self) -> DocumentFacts:
        """What was found."""
        reasons = tuple(Mention(heading, line) for heading, line in self._reasons.items())
        return DocumentFacts(
            self._words,
            self._in_passing | self._topics | self._under_own_heading,
            reasons,
            licensing=self._licensing,
            hardware=self._hardware,
        )

    def _note(self, topic: Topic, line: int) -> None:
        self._topics.setdefault(topic, line)
        if _TOPIC_HEADINGS[topic].search(self._heading):
            self._under_own_heading.setdefault(topic, line)

    def _read_code(self, block: Block) -> None:
        if found := _IMPORT.search(block.text):
            self._note(Topic.USAGE, block.line + block.text.count("\n", 0, found.start()))
        if _is_shell(block):
            listed = (text for text in block.text.split("\n") if " " not in text.strip())
            add_words_of_needs(" ".join(listed), block.line, self._heading, self._manifest)
            is_optional = bool(_LEADS_OPTION.match(self._lead))
            self._add_commands(_ERROR_LINE.sub("", block.text), block.line, self._lead, is_optional)
        for offset, text in enumerate(block.text.split("\n")):
            if text.lstrip().startswith("#"):
                add_stated_versions(text[:_LONGEST_LINE], block.line + offset, "", self._manifest)
                self._add_advised(text[:_LONGEST_LINE], block.line + offset)
            elif _NAME_AND_VERSION.fullmatch(text):  # a list of needs, set as code
                add_stated_versions(f"- {text.strip()}", block.line + offset, self._heading, self._manifest)

    def _add_advised(self, text: str, line: int) -> None:
        for name in _TOLD_TO_INSTALL.findall(text):
            self._manifest.require(name, line, voice=Voice.ADVISED)

    def _add_commands(self, text: str, line: int, lead: str, is_optional: bool = False) -> None:
        occasions = occasions_in(text, lead)
        for typed in commands_in(text, line):
            command = replace(typed, occasion=occasions[typed.lines[0] - line], block=line)
            written = " ".join(command.words)
            # A remedy for one error, or a pin for one feature, is advice like a commented command.
            is_remedy = _INSTALLS.search(written) and _TROUBLE_HEADING.search(self._heading)
            is_option = is_optional and "==" in written and written.startswith("pip")
            self.commands.append(replace(command, is_commented=True) if is_remedy or is_option else command)
            if _INSTALLS.search(written):
                self._note(Topic.INSTALL, command.lines[0])
            elif self._shows_usage(command.words):
                self._note(Topic.USAGE, command.lines[0])

    def _shows_usage(self, words: tuple[str, ...]) -> bool:
        is_setup = (
            words[0] in ("git", "cd", "conda", "source", "wget", "curl")
            or "venv" in words
            or "-c" in words[:2]
        )
        return (
            len(words) > 1
            and not is_setup
            and bool(_RUNS.fullmatch(words[0]) or _USAGE_HEADING.search(self._heading))
        )

    def _read_prose(self, text: str, line: int) -> None:
        plain = re.sub(r"https?://\S+|<[^>]*>", " ", text)
        self._words += len(words_of(plain))
        bare = _BARE_INSTALL.match(text)
        for code in [bare] if bare else _INLINE_CODE.finditer(text):
            if not warns_against(lead := text[: code.start()]):
                self._add_commands(code[1], line, self._lead if bare else lead)
        if not bare:
            without_links = re.sub(r"!\[[^\]]*|\]\([^)]*\)|\[|https?://\S+", "", _INLINE_CODE.sub("", text))
            add_stated_versions(without_links, line, self._heading, self._manifest)
            self._add_advised(plain, line)
        if _POINTS_TO_MANIFEST.search(plain):
            self._in_passing.setdefault(Topic.INSTALL, line)
        if _HARDWARE.search(plain):
            if _NO_EXPLANATION.search(self._heading) or len(words_of(plain)) < 3:
                self._in_passing.setdefault(Topic.HARDWARE, line)
            else:
                self._note(Topic.HARDWARE, line)
        if self._heading not in self._reasons and self._gives_reason(plain):
            self._reasons[self._heading] = line

    def _gives_reason(self, text: str) -> bool:
        if _NO_EXPLANATION.search(self._heading):
            return False
        return gives_reason(text, purposes=False) or bool(
            _WHY_HEADING.search(self._heading) and len(words_of(text)) >= 12
        )


def _is_shell(block: Block) -> bool:
    """Authors often give a block of commands the wrong language."""
    if block.language not in _QUOTES_COMMANDS and _SURELY_COMMAND.search(block.text):
        return True
    is_python = block.language.startswith("py") or _PYTHON_SESSION.search(block.text)
    if is_python and not _INSTALLS.search(block.text):
        return False
    return bool(_SHELL_LANGUAGES.fullmatch(block.language))
