import os
import sys

import yaml

sys.path.append(os.path.join(os.path.dirname(__file__), ".."))
from magpie.model import Magpie

model = Magpie(yaml.safe_load(open(sys.argv[1])))
print(sum(p.numel() for p in model.parameters()))
