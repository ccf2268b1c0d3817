"""A PyTorch program with an autotuned Triton kernel. It prints the threads of the configuration that won."""

import torch
import triton
import triton.language as tl

# The second is several times as fast as the others.
SHAPES = [(32, 2), (512, 4), (32, 8), (64, 16)]
CONFIGS = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in SHAPES]


@triton.autotune(configs=CONFIGS, key=["n"])
@triton.jit
def ratio(x: tl.tensor, out: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i, mask=i < n)
    tl.store(out + i, tl.sqrt(value) / (value + 1), mask=i < n)


def main() -> None:
    n = 1 << 23
    x = torch.linspace(1, 2, n, device="cuda", dtype=torch.float64)
    out = torch.empty_like(x)
    for _ in range(30):
        ratio[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, out, n)
        x += out
    expected = torch.linspace(1, 2, n, device="cuda", dtype=torch.float64)
    for _ in range(30):
        expected += expected.sqrt() / (expected + 1)
    assert torch.allclose(x, expected, rtol=1e-12)
    print(f"threads {32 * ratio.best_config.num_warps}")


main()
