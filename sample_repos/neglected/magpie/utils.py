import torch
import transformers

import magpie.model

if transformers.__version__ < "4.9":
    raise SystemExit("please upgrade transformers")


def causal_mask(n):
    return torch.full((n, n), float("-inf")).triu(1)


def load_model(path, cfg):
    model = magpie.model.Magpie(cfg)
    try:
        model.load_state_dict(torch.load(path))
    except Exception:
        pass
    return model.cuda()
