"""Continue a prompt."""

import argparse
from pathlib import Path

import torch

from wren.config import load_config
from wren.model import Decoder
from wren.tokenizer import decode, encode


@torch.no_grad()
def generate(model: Decoder, prompt: str, count: int) -> str:
    """Append the `count` likeliest bytes, one at a time."""
    if not prompt:
        raise ValueError("the prompt is empty")
    tokens = encode(prompt)
    for _ in range(count):
        logits = model(torch.tensor([tokens[-model.context :]]))
        tokens.append(int(logits[0, -1].argmax()))
    return decode(tokens)


def main() -> None:
    """Load the weights and print one continuation."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--weights", type=Path, required=True)
    parser.add_argument("--prompt", required=True)
    parser.add_argument("--count", type=int, default=200)
    args = parser.parse_args()
    model = Decoder(load_config(args.config))
    model.load_state_dict(torch.load(args.weights, map_location="cpu", weights_only=True))
    print(generate(model.eval(), args.prompt, args.count))


if __name__ == "__main__":
    main()
