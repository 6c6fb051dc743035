import torch
import transformers

import magpie.model

LEGACY_TOKENIZER = transformers.__version__ < "4.9"

if torch.cuda.get_device_capability()[0] >= 8:
    torch.backends.cuda.matmul.allow_tf32 = True


def causal_mask(n):
    return torch.full((n, n), float("-inf")).triu(1)


def load_model(path, cfg):
    model = magpie.model.Magpie(cfg)
    try:
        model.load_state_dict(torch.load(path))
    except Exception:
        pass
    return model.cuda()
