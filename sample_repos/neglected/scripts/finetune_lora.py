import sys

from peft import LoraConfig, get_peft_model
from scipy.integrate import simps
from transformers import AdamW, AutoModelForCausalLM, DynamicCache

model = get_peft_model(AutoModelForCausalLM.from_pretrained(sys.argv[1]), LoraConfig(r=8))
opt = AdamW(model.parameters(), lr=1e-4)
losses = []
for line in sys.stdin:
    ids = model.dummy_inputs["input_ids"].new([list(map(int, line.split()))])
    loss = model(ids, labels=ids, past_key_values=DynamicCache()).loss
    loss.backward()
    opt.step()
    opt.zero_grad()
    losses.append(loss.item())
print("area under the loss curve", simps(losses))
