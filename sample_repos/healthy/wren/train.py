"""Train on one text file."""

import argparse
from pathlib import Path

import torch
from torch.nn import functional

from wren.config import load_config
from wren.model import Decoder
from wren.tokenizer import encode


def train(model: Decoder, text: str, steps: int, batch: int = 16) -> list[float]:
    """Fit random windows of the text, and return the loss of each step."""
    tokens = torch.tensor(encode(text), device=model.positions.device)
    if len(tokens) <= model.context:
        raise ValueError(f"the text needs more than {model.context} bytes")
    windows = tokens.unfold(0, model.context + 1, 1)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    losses = []
    for _ in range(steps):
        rows = windows[torch.randint(len(windows), (batch,))]
        loss = functional.cross_entropy(model(rows[:, :-1]).transpose(1, 2), rows[:, 1:])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    """Train a new model and save its weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--text", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    model = Decoder(load_config(args.config)).to("cuda" if torch.cuda.is_available() else "cpu")
    print(f"final loss {train(model, args.text.read_text(), args.steps)[-1]:.3f}")
    torch.save(model.state_dict(), args.out)


if __name__ == "__main__":
    main()
