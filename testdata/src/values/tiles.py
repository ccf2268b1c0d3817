"""python tiles.py FILE ROWS COLUMNS WARPS STAGES: a matmul with that tile, compiled with no GPU."""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def loop(acc: tl.tensor, a_rows: tl.tensor, b_columns: tl.tensor, n: tl.tensor, BK: tl.constexpr) -> tl.tensor:
    rk = tl.arange(0, BK)
    for k in range(0, n, BK):
        a = tl.load(a_rows + (k + rk)[None, :])
        b = tl.load(b_columns + (k + rk)[:, None] * n)
        acc = tl.dot(a, b, acc)
    return acc


@triton.jit
def mm(A: tl.tensor, B: tl.tensor, C: tl.tensor, n: tl.tensor, BM: tl.constexpr, BN: tl.constexpr) -> None:
    rm = tl.program_id(0) * BM + tl.arange(0, BM)
    rn = tl.program_id(1) * BN + tl.arange(0, BN)
    acc = tl.zeros([BM, BN], tl.float32)
    acc = loop(acc, A + rm[:, None] * n, B + rn[None, :], n, 64)
    tl.store(C + rm[:, None] * n + rn[None, :], acc.to(tl.float16))


def build(path: str, rows: int, columns: int, warps: int, stages: int) -> None:
    signature = {"A": "*fp16", "B": "*fp16", "C": "*fp16", "n": "i32", "BM": "constexpr", "BN": "constexpr"}
    aligned = {(position,): [["tt.divisibility", 16]] for position in range(4)}
    source = triton.compiler.ASTSource(mm, signature, {"BM": rows, "BN": columns}, aligned)
    options = {"num_warps": warps, "num_stages": stages}
    Path(path).write_bytes(triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options).asm["cubin"])


build(sys.argv[1], *map(int, sys.argv[2:]))
