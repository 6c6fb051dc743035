import json

import numpy as np
from transformers import AutoTokenizer

from scripts.clean_text import clean


def get_tokenizer(name):
    return AutoTokenizer.from_pretrained(name, trust_remote_code=True)


def load_tokens(path, tok):
    ids = []
    for line in open(path):
        ids += tok.encode(clean(json.loads(line)["text"]))
    return np.array(ids, dtype=np.int64)
