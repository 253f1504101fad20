"""One training step of a transformer block. It is an ordinary PyTorch script, and runs on a real GPU too.

warpsight run -o block.h5 python3 samples/transformer/block.py
warpsight stats block.h5 --by layer
"""

import copy

import torch
from torch import nn

BATCH, TOKENS, WIDTH, HEADS = 2, 128, 256, 4


class Attention(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        query, key, value = self.qkv(x).view(BATCH, TOKENS, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        return self.out(mixed.transpose(1, 2).reshape(BATCH, TOKENS, WIDTH))


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.attention = Attention()
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.attention(self.norm1(x))
        return x + self.mlp(self.norm2(x))


def main() -> None:
    torch.manual_seed(0)
    on_cpu, tokens = Block(), torch.randn(BATCH, TOKENS, WIDTH)
    block, inputs = copy.deepcopy(on_cpu).bfloat16().cuda(), tokens.bfloat16().cuda()
    optimizer = torch.optim.SGD(block.parameters(), lr=0.1)

    with torch.cuda.nvtx.range("step"):
        outputs = block(inputs)
        outputs.square().mean().backward()
        optimizer.step()

    torch.testing.assert_close(outputs.cpu().float(), on_cpu(tokens), rtol=0.05, atol=0.05)
    print("PASS")


if __name__ == "__main__":
    main()
