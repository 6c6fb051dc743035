"""The library calls that bring data in, and those that only pass it on."""

import re
from enum import Enum, auto

from valhalla.knowledge.downloads import loader_of
from valhalla.records.facts.flow import Expr, Invoke


class Source(Enum):
    """Where a value comes from. Those that someone else decides come first, the gravest leading."""

    REQUEST = auto()
    MODEL = auto()
    DOWNLOAD = auto()
    CHOSEN_FILE = auto()  # a request names a file that is already on the machine
    CHECKPOINT = auto()
    PINNED = auto()  # a download that a checksum or a commit fixes
    USER = auto()  # a flag, a variable, a config or the keyboard
    OWN_FILE = auto()  # the same code wrote it
    FIXED = auto()
    UNKNOWN = auto()

    @property
    def is_untrusted(self) -> bool:
        """Whether someone other than the user and the repo's authors can decide it."""
        return self.value <= Source.CHECKPOINT.value


REQUEST = re.compile(
    r"(?:flask|quart|bottle)\.request\.(?:args|form|values|json|data|files|get_json|get_data|body|query)\b.*|"
    r"tornado\.web\w*\.\w+Handler\(\)\.(?:request|get_\w*arguments?)\b.*|"
    r"(?:http\.server|socketserver)\.\w+Handler\(\)\.(?:rfile|path|headers|request)\b.*|"
    r"socket\.\w+\(\)\.(?:accept\(\)\.recv|recvfrom)|zmq\..*\.recv(?:_multipart|_string|_json)?|"
    r"streamlit\.(?:.*\.)?(?:text_input|text_area|chat_input)"
)
UPLOAD = re.compile(r"streamlit\.(?:.*\.)?file_uploader")
RESPONSE = re.compile(
    r"(?:requests|httpx|aiohttp)\.(?:\w+\(\)\.)?(?:get|post|request|stream)|.*urllib.*\.urlopen"
)
MODEL = re.compile(
    r"transformers\.(?:pipeline\(\)|\w*TextIteratorStreamer)|ollama\.(?:chat|generate)|litellm\.a?completion|"
    r"langchain.*(?:Chain|\.Chat[A-Z]\w+(?<!Template)|LLM|OpenAI|Ollama)\(\)(?:\.a?(?:run|invoke|predict))?|"
    r"(?:openai|anthropic|groq|together|zhipuai)\..*\.a?create|dashscope\.\w+\.call|.*\.generate_content|"
    r"(?:vllm|transformers|modelscope|lmdeploy|\w*whisper)\..*\)\.(?:generate|chat|stream_chat|transcribe)|"
    r"(?:transformers|modelscope|tiktoken|tokenizers)\..*\)\.(?:batch_)?decode"
)
#: The same by how the call is written, for an object whose maker is out of sight.
MODEL_AS_WRITTEN = re.compile(
    r"(?i).*(?:(?:model|llm|engine)\w*\.(?:generate|chat|stream_chat|chat_stream|transcribe)|"
    r"(?:tokenizer|processor)\w*\.(?:batch_)?decode|\.chat\.completions\.create)"
)
NEARBY = re.compile(r"(?:\w+://)?(?:localhost|\d+(?:\.\d+){3}|\[?::1\]?)(?:[:/].*)?")
CHECKPOINT = re.compile(
    r"torch\.(?:load|hub\.load_state_dict_from_url)|safetensors\..*(?:load_file|safe_open)"
)
USER = re.compile(r"input|sys\.(?:argv|stdin).*|os\.(?:getenv|environ).*|omegaconf\.OmegaConf\.load")

#: These take a path, and give what the file holds.
OPENS = re.compile(r"(?:(?:io|codecs|gzip|bz2|lzma|aiofiles|fsspec|tarfile)\.)?open|tarfile\.TarFile")
#: These give their first argument in another shape. Any other call ends the search, as `quote` must.
RESHAPES = re.compile(
    r"str|bytes|bytearray|list|tuple|dict|set|sorted|reversed|iter|next|compile|eval|copy\.\w+|tqdm(?:\.\w+)*|"
    r"asyncio\.(?:run|wait_for)|(?:json|json5|orjson|ujson)\.(?:loads?|dumps)|yaml\.(?:safe_)?load|ast\.literal_eval|"
    r"base64\.\w+decode|(?:zlib|gzip|lzma)\.decompress|textwrap\.dedent|urllib\.parse\.(?:unquote|parse_qs|urlparse)|"
    r"os\.fspath|os\.path\.(?:abspath|realpath|normpath|expanduser|dirname|basename|splitext)|glob\.glob"
)
IN_MEMORY = re.compile(r"io\.(?:BytesIO|StringIO)")
JOINS = re.compile(r"os\.path\.join|pathlib\.Path|urllib\.parse\.urljoin")
READING_METHODS = frozenset(
    {
        "read",
        "readline",
        "readlines",
        "readexactly",
        "getvalue",
        "getbuffer",
        "json",
        "text",
        "body",
        "form",
        "post",
    }
    | {"iter_content", "iter_lines", "recv", "receive", "receive_text", "receive_bytes", "receive_json"}
)
RESHAPING_METHODS = frozenset(
    {
        "strip",
        "lstrip",
        "rstrip",
        "split",
        "rsplit",
        "splitlines",
        "partition",
        "rpartition",
        "replace",
        "lower",
    }
    | {
        "upper",
        "removeprefix",
        "removesuffix",
        "encode",
        "decode",
        "group",
        "groups",
        "copy",
        "items",
        "values",
    }
    | {"result", "resolve", "absolute", "expanduser", "as_posix", "dict", "model_dump"}
)
#: Attributes that hold nothing of the text.
MEASURES = (".shape", ".size", ".ndim", ".dtype", ".device", ".status_code", ".usage", ".id", ".created")
_GIVES_PATH = re.compile(r"download|cached_|retrieve|_file")
_ANY_CHARACTER = re.compile(r"(?<!\\)\.|\[\^|\\[SWD]")
_CLASS = re.compile(r"\[(?!\^)[^\[\]\\]*(?:\\[^SWD][^\[\]\\]*)*\]")


def passes_code(pattern: str) -> bool:
    """Whether what a regular expression matches can be any text, unlike digits or a word."""
    return bool(_ANY_CHARACTER.search(_CLASS.sub("", pattern)))


def downloads_file(name: str) -> bool:
    """Whether a library's call fetches a file and gives its path, and builds nothing of it."""
    loader = loader_of(name)
    return bool(loader and not loader.builds and _GIVES_PATH.search(name))


def file_named(name: str, call: Invoke) -> Expr | None:
    """The argument of such a call that ends in the name of the file."""
    loader = loader_of(name) if downloads_file(name) else None
    if loader and loader.file_position:
        return call.argument(loader.file_position, "filename")
    return call.argument(0, "url") if loader and not loader.names else None
