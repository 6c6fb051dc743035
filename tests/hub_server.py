"""A small, sound chat model, and a Hub on loopback that serves it."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants

CHATML = (
    "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\\n' + m['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
LOADING = {
    "README.md": "# Toy\n\n```sh\npip install transformers\npython run.py\n```\n",
    "run.py": 'from transformers import AutoModel\n\nmodel = AutoModel.from_pretrained("acme/toy")\n',
}
MARKERS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")


@pytest.fixture
def release():
    """The files of a release. A dict is merged into that JSON file, and None removes a file."""

    def files(changes=None):
        found = {
            "README.md": "---\nlicense: apache-2.0\npipeline_tag: any\ntags: [chat]\n---\n# Toy\n",
            "config.json": {
                "architectures": ["LlamaForCausalLM"],
                "model_type": "llama",
                "hidden_size": 64,
                "num_hidden_layers": 2,
                "num_attention_heads": 4,
                "num_key_value_heads": 2,
                "vocab_size": 8,
                "max_position_embeddings": 4096,
                "eos_token_id": 2,
                "torch_dtype": "bfloat16",
            },
            "generation_config.json": {"eos_token_id": [2, 0]},
            "tokenizer_config.json": {
                "eos_token": "<|im_end|>",
                "model_max_length": 4096,
                "chat_template": CHATML,
            },
            "tokenizer.json": {
                "added_tokens": [{"id": n, "content": text} for n, text in enumerate(MARKERS)],
                "model": {"vocab": {"a": 3, "b": 4}},
            },
            "model.safetensors": b"\0" * 5000,
        }
        for path, change in (changes or {}).items():
            found[path] = found.get(path, {}) | change if isinstance(change, dict) else change
        return {
            path: json.dumps(content, indent=1) if isinstance(content, dict) else content
            for path, content in found.items()
            if content is not None
        }

    return files


class Hub(ThreadingHTTPServer):
    """Serves `acme/toy`. `revisions` maps a name to its files.

    `models` maps an id to more fields of the API's answer. Each id in it is served with the same files.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.revisions, self.requests = {}, []
        self.headers, self.moved = [], {}  # those of each request; a redirect's headers, by its path's end
        self.models = {"acme/toy": {}}
        self.lists_sizes, self.token, self.failure = True, None, None
        self.throttled = {}  # the headers of one 429, by the method and the end of the path

    def commit(self, name):
        return hashlib.sha1(repr(self.revisions[name]).encode()).hexdigest()

    def files_at(self, revision):
        name = next((name for name in self.revisions if revision in (name, self.commit(name))), None)
        if name is None:
            return None, None
        files = self.revisions[name].items()
        return self.commit(name), {
            path: data if isinstance(data, bytes) else data.encode() for path, data in files
        }

    @property
    def downloads(self):
        return sorted(
            path.split("/", 5)[5] for method, path in self.requests if method == "GET" and "/resolve/" in path
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append((self.command, unquote(path)))
        hub.headers.append(self.headers)
        for end in [*hub.moved]:
            if path.endswith(end):
                return self._send(302, b"", hub.moved.pop(end))
        for method, end in [*hub.throttled]:
            if self.command == method and path.endswith(end):
                return self._send(429, b"", hub.throttled.pop((method, end)))
        if hub.failure:
            return self._send(*hub.failure)
        model = "/".join(path.removeprefix("/api/models").split("/")[1:3])
        if model not in hub.models:
            return self._send(401, b"", {"X-Error-Code": "RepoNotFound"})
        is_api = path.startswith("/api/")
        revision = (path.partition("/revision/")[2] or "main") if is_api else path.split("/")[4]
        commit, files = hub.files_at(unquote(revision))
        if commit is None:
            return self._send(404, b"", {"X-Error-Code": "RevisionNotFound"})
        if is_api:
            siblings = [
                {"rfilename": name} | ({"size": len(data)} if hub.lists_sizes else {})
                for name, data in files.items()
            ]
            return self._send(
                200,
                json.dumps({"id": model, "sha": commit, "siblings": siblings} | hub.models[model]).encode(),
            )
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            return self._send(401, b"", {"X-Error-Code": "GatedRepo"})
        data = files[unquote(path.split("/", 5)[5])]
        return self._send(200, data, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha1(data).hexdigest()}"'})

    do_HEAD = do_GET

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(release, monkeypatch, tmp_path):
    """The mock Hub, as the only one that this process and its children know."""
    server = Hub()
    server.revisions["main"] = release()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    home = str(tmp_path / "hf")
    for name in ("HF_TOKEN", "HF_TOKEN_PATH", "HUGGING_FACE_HUB_TOKEN", "HF_HUB_OFFLINE", "HF_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    settings = {
        "HF_ENDPOINT": server.url,
        "HF_HOME": home,
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    # The client has read its settings already.
    for name, value in {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_TOKEN_PATH": f"{home}/token",
        "HF_HUB_CACHE": f"{home}/hub",
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_OFFLINE": False,
    }.items():
        monkeypatch.setattr(constants, name, value)
    yield server
    server.shutdown()
    server.server_close()
