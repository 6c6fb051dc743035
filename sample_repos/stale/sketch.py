"""Sketch a bird from a line of text."""

import sys

import torch
from diffusers import DDPMScheduler

from model import Heron


def main(prompt: str) -> None:
    """Remove noise step by step, and save the sketch."""
    model = Heron.from_pretrained("heron-sample/heron-small").to("cuda")
    scheduler = DDPMScheduler()
    text = torch.tensor([list(prompt.encode())], device="cuda")
    image = torch.randn(1, 1, 64, 64, device="cuda")
    with torch.no_grad():
        for step in scheduler.timesteps:
            image = scheduler.step(model(image, text), step, image).prev_sample
    torch.save(image.cpu(), "sketch.pt")


if __name__ == "__main__":
    main(sys.argv[1])
