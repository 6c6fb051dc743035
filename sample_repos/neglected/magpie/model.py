import math

import torch
import torch.nn as nn
from einops import rearrange
from flash_attn import flash_attn_func

from magpie.utils import *


class Attention(nn.Module):
    def __init__(self, dim, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.q = nn.Linear(dim, dim, bias=False)
        self.k = nn.Linear(dim, dim, bias=False)
        self.v = nn.Linear(dim, dim, bias=False)
        self.o = nn.Linear(dim, dim, bias=False)

    def forward(self, x, mask=None, cache=None):
        q = self.q(x)
        k = self.k(x)
        v = self.v(x)
        q = rearrange(q, "b t (h d) -> b h t d", h=self.n_heads)
        k = rearrange(k, "b t (h d) -> b h t d", h=self.n_heads)
        v = rearrange(v, "b t (h d) -> b h t d", h=self.n_heads)
        if cache is not None:
            if cache:
                k = torch.cat([cache[0], k], 2)
                v = torch.cat([cache[1], v], 2)
            cache[:] = [k, v]
        q = q.transpose(1, 2)
        k = k.transpose(1, 2)
        v = v.transpose(1, 2)
        a = flash_attn_func(q, k, v, softmax_scale=1 / math.sqrt(q.size(-1)), causal=mask is not None)
        return self.o(a.flatten(2))


class RMSNorm(nn.Module):
    def __init__(self, dim, eps=1e-5):
        super().__init__()
        self.eps = eps
        self.w = nn.Parameter(torch.ones(dim))

    def forward(self, x):
        y = x.float()
        var = y.pow(2).mean(-1, keepdim=True)
        y = y * torch.rsqrt(var + self.eps)
        return y.type_as(x) * self.w


class MLP(nn.Module):
    def __init__(self, dim):
        super().__init__()
        hidden = int(dim * 8 / 3)
        hidden = 64 * ((hidden + 63) // 64)
        self.w1 = nn.Linear(dim, hidden, bias=False)
        self.w2 = nn.Linear(hidden, dim, bias=False)
        self.w3 = nn.Linear(dim, hidden, bias=False)

    def forward(self, x):
        g = self.w1(x)
        g = g * torch.sigmoid(g)
        g = g * self.w3(x)
        return self.w2(g)


class Block(nn.Module):
    def __init__(self, dim, n_heads):
        super().__init__()
        self.n1 = RMSNorm(dim)
        self.n2 = RMSNorm(dim)
        self.attn = Attention(dim, n_heads)
        self.mlp = MLP(dim)

    def forward(self, x, mask=None, cache=None):
        h = self.attn(self.n1(x), mask, cache)
        x = x + h
        h = self.mlp(self.n2(x))
        return x + h


class Magpie(nn.Module):
    def __init__(self, cfg):
        super().__init__()
        dim = cfg["dim"]
        self.emb = nn.Embedding(cfg["vocab_size"], dim)
        self.pos = nn.Embedding(cfg["max_len"], dim)
        self.blocks = nn.ModuleList()
        for _ in range(cfg["n_layers"]):
            self.blocks.append(Block(dim, cfg["n_heads"]))
        self.norm = RMSNorm(dim)
        self.head = nn.Linear(dim, cfg["vocab_size"], bias=False)
        self.apply(self.init)

    def init(self, m):
        if isinstance(m, nn.Linear):
            nn.init.normal_(m.weight, std=0.02)
        elif isinstance(m, nn.Embedding):
            nn.init.normal_(m.weight, std=0.01)

    def forward(self, ids, caches=None, start=0):
        n = ids.size(1)
        pos = torch.arange(start, start + n, device=ids.device)
        x = self.emb(ids) + self.pos(pos)
        mask = None
        if n > 1:
            mask = causal_mask(n).to(ids.device)
        for i, block in enumerate(self.blocks):
            cache = None
            if caches:
                cache = caches[i]
            x = block(x, mask, cache)
        x = self.norm(x)
        return self.head(x)
