"""One rank of bench_first_step.py: imports, waits for a line, and takes one compiled step."""

import json
import sys
import time

import torch
import transformers
from torch._dynamo.utils import compilation_time_metrics, counters

MODELS = {
    "llama": (
        transformers.LlamaForCausalLM,
        transformers.LlamaConfig(
            num_hidden_layers=4, hidden_size=1024, intermediate_size=2816, num_attention_heads=16
        ),
    ),
    "gpt2": (transformers.GPT2LMHeadModel, transformers.GPT2Config(n_layer=4)),
    "bert": (transformers.BertForMaskedLM, transformers.BertConfig(num_hidden_layers=4)),
}
model_class, config = MODELS[sys.argv[1]]
config.use_cache = False
print("imported", flush=True)
sys.stdin.readline()

start = time.perf_counter()
torch.manual_seed(0)
with torch.device(sys.argv[2]):
    model = model_class(config).to(torch.bfloat16)
    tokens = torch.randint(config.vocab_size, (4, 256))
loss = torch.compile(model)(input_ids=tokens, labels=tokens).loss
loss.backward()
gradient = sum(each.grad.float().norm() for each in model.parameters()).item()
report = {
    "seconds": time.perf_counter() - start,
    "loss": loss.item(),
    "gradient": gradient,
    "compiled": counters["inductor"]["fxgraph_cache_miss"],
    "phases": {name: sum(times) for name, times in compilation_time_metrics.items()},
}
print(json.dumps(report), flush=True)
