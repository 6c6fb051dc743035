import argparse

import yaml

from magpie.data import get_tokenizer
from magpie.sampling import sample_top_p
from magpie.utils import load_model

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--ckpt", default="out/last.pt")
    args = parser.parse_args()
    cfg = yaml.safe_load(open("configs/base.yaml"))
    tok = get_tokenizer(cfg["tokenizer"])
    model = load_model(args.ckpt, cfg)
    while True:
        print(tok.decode(sample_top_p(model, tok.encode(input("> ")), 200)))
