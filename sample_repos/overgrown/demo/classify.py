import sys

import torch
from aviary.zoo import finch_tiny
from PIL import Image
from safetensors.torch import load_file

if __name__ == "__main__":
    model = finch_tiny().eval()
    model.load_state_dict(load_file(model.weights_name))
    size = model.image_size
    image = Image.open(sys.argv[1]).convert("RGB").resize((size, size))
    pixels = torch.tensor(list(image.getdata())).T.reshape(1, 3, size, size)
    print(int(model((pixels / 255 - 0.5) / 0.25).argmax()))
