import argparse
import math
import os
import time

import numpy as np
import torch
import torch.nn.functional as F
import yaml

from magpie.data import get_tokenizer, load_tokens
from magpie.model import Magpie

parser = argparse.ArgumentParser()
parser.add_argument("--config", default="configs/base.yaml")
parser.add_argument("--out", default="out")
parser.add_argument("--clip", type=float, default=1.0)
parser.add_argument("--epochs", type=int, default=1)
args = parser.parse_args()
cfg = yaml.safe_load(open(args.config))
os.makedirs(args.out, exist_ok=True)

tok = get_tokenizer(cfg["tokenizer"])
tokens = load_tokens(cfg["data"], tok)
split = int(len(tokens) * 0.99)
train_tokens = tokens[:split]
val_tokens = tokens[split:]
n = cfg["max_len"]

model = Magpie(cfg).cuda()
if os.environ.get("MAGPIE_COMPILE"):
    model = torch.compile(model)
decay = [p for p in model.parameters() if p.dim() > 1]
no_decay = [p for p in model.parameters() if p.dim() <= 1]
groups = [
    {"params": decay, "weight_decay": 0.1},
    {"params": no_decay, "weight_decay": 0.0},
]
opt = torch.optim.AdamW(groups, lr=cfg["lr"], betas=(0.9, 0.95))
best = 1e9
t0 = time.time()

for step in range(cfg["steps"]):
    if step < cfg["warmup"]:
        scale = (step + 1) / cfg["warmup"]
    else:
        scale = 0.55 + 0.45 * math.cos(math.pi * step / cfg["steps"])
    for g in opt.param_groups:
        g["lr"] = cfg["lr"] * scale
    starts = np.random.randint(0, len(train_tokens) - n - 1, cfg["batch_size"])
    rows = np.stack([train_tokens[s : s + n + 1] for s in starts])
    rows = torch.from_numpy(rows).cuda()
    logits = model(rows[:, :-1])
    loss = F.cross_entropy(logits.flatten(0, 1), rows[:, 1:].flatten())
    opt.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), args.clip)
    opt.step()
    if step % cfg["log_every"] == 0:
        print(step, loss.item(), time.time() - t0)
        t0 = time.time()
    if step % 500 == 0:
        model.eval()
        with torch.no_grad():
            row = torch.from_numpy(val_tokens[: n + 1]).cuda()
            logits = model(row[None, :-1])
            val = F.cross_entropy(logits[0], row[1:]).item()
        model.train()
        print("val", val)
        torch.save(model.state_dict(), args.out + "/last.pt")
        if val < best:
            best = val
            torch.save(model.state_dict(), args.out + "/best.pt")
