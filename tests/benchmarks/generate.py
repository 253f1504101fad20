"""Has distilgpt2 write as many tokens as its argument says. Needs PyTorch and Transformers."""

import sys

from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "distilbert/distilgpt2"
count = int(sys.argv[1])
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME).eval().to("cuda")
prompt = tokenizer("The capital of France is", return_tensors="pt").to("cuda")
tokens = model.generate(
    **prompt, min_new_tokens=count, max_new_tokens=count, do_sample=False, pad_token_id=tokenizer.eos_token_id
)
print(repr(tokenizer.decode(tokens[0].tolist())))
