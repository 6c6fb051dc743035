"""What a network's name says of its part in the whole."""

import re
from collections.abc import Collection

from valhalla.program.files import stem_of, words_in
from valhalla.program.reach.definitions import Node

# These are built beside a model to encode, check or polish what it makes, or to train it.
_HELPER = re.compile(
    r"vae|auto_?encoder|vocoder|codec|tokeni[sz]er|discriminator|loss(?:es)?\b|criterion|lpips|safety|nsfw|"
    r"watermark|upsampler|upscaler|hifi_?gan|bigvgan|vocos|insightface|retinaface|matting|re?mbg|"
    r"(?<![a-z])(?:cl[ai]p|t5)|text_?encoder|speaker_?encoder|campplus|ecapa|rmvpe"
)
_ASIDE = re.compile(
    r"(?:^|/)(utils?|third_?party|3rdparty|dependencies|annotators?|"
    r"preprocess|dwpose|face_?(?:pars|detect|x?lib))\w*/"
)
_DRIVER = re.compile(
    r"predictor|pipeline|infer(?:ence|encer|er)?|wrapper|engine|api|interface|lightning|lit|trainer|runner"
)


class NetworkNames:
    """Reads names against the repo's own."""

    def __init__(self, own_names: Collection[str]) -> None:
        self._own = " ".join(own_names).lower()
        self.stems = tuple(stem for name in own_names for stem in _stems(name))
        self._whole = {_letters(name) for name in own_names} - {""}

    def is_namesake(self, name: str) -> bool:
        """Whether it starts as the repo's name does."""
        return name.lower().startswith(self.stems)

    def is_exact(self, name: str) -> bool:
        """Whether it is the repo's whole name, alone or with "Model" or "Net"."""
        return not self._whole.isdisjoint(_letters(name).removesuffix(end) for end in ("", "model", "net"))

    def is_release(self, text: str) -> bool:
        """Whether a string is the Hub id of a model that has the repo's whole name."""
        return text.count("/") == 1 and _letters(text.partition("/")[2]).startswith(tuple(self._whole))

    def is_helper(self, node: Node) -> bool:
        """Whether it is of a kind that serves another network, unless the repo is about that kind."""
        kinds = _HELPER.findall(f"{node.path} {node.symbol}".lower())
        kinds += [] if self.is_namesake(node.symbol) else _ASIDE.findall(node.path.lower())
        return any(kind not in self._own for kind in kinds)

    def is_aside(self, node: Node) -> bool:
        """Whether it is a helper that is not named after the repo, and so cannot be its model."""
        return self.is_helper(node) and not self.is_namesake(node.symbol)


def is_driver(node: Node) -> bool:
    """Whether the class, or its file, is named for running a network."""
    return any(map(_DRIVER.fullmatch, (*words_in(node.symbol), *words_in(stem_of(node.path)))))


def _letters(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


def _stems(name: str) -> set[str]:
    """`Wan2.1` gives `wan`, and `co-tracker` gives `cotracker`. Shorter stems would match by chance."""
    words = (*words_in(name)[:1], *re.findall(r"[a-z\d]+", name.lower())[:1], _letters(name))
    return {stem for word in words if len(stem := word.rstrip("0123456789")) > 2}
