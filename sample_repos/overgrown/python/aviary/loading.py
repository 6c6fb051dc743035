import torch


def load(model, path, mode="eager"):
    """Fill a model from a checkpoint, and compile it on request."""
    model.load_state_dict(torch.load(path))
    match mode:
        case "compiled":
            return torch.compile(model)
    return model
