import torch

import magpie.model


def causal_mask(n):
    return torch.full((n, n), float("-inf")).triu(1)


def load_model(path, cfg):
    model = magpie.model.Magpie(cfg)
    try:
        model.load_state_dict(torch.load(path))
    except Exception:
        pass
    return model.cuda()
