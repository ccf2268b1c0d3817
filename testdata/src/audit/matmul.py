"""matmul.py ZIP [edit]: three configurations of one Triton kernel, as its cache would hold them. Needs no GPU."""

import json
import sys
import zipfile

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

EDIT = tl.constexpr(len(sys.argv) > 2)


@triton.jit
def mm(
    a_ptr: tl.tensor, b_ptr: tl.tensor, c_ptr: tl.tensor, n: int, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
) -> None:
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    inner = tl.arange(0, BK)
    acc = tl.zeros([BM, BN], tl.float32)
    for k in range(0, n, BK):
        a = tl.load(a_ptr + rows[:, None] * n + (k + inner)[None, :])
        b = tl.load(b_ptr + (k + inner)[:, None] * n + columns[None, :])
        acc = tl.dot(a, b, acc)
    if EDIT:
        acc = acc * tl.sigmoid(acc)
    tl.store(c_ptr + rows[:, None] * n + columns[None, :], acc.to(tl.float16))


def main() -> None:
    signature = dict.fromkeys(["a_ptr", "b_ptr", "c_ptr"], "*fp16") | {"n": "i32"}
    signature |= dict.fromkeys(["BM", "BN", "BK"], "constexpr")
    aligned = {(position,): [["tt.divisibility", 16]] for position in range(4)}
    with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED) as cache:
        for rows, columns, warps, stages in [(64, 64, 4, 6), (128, 128, 4, 4), (128, 256, 8, 3)]:
            source = triton.compiler.ASTSource(mm, signature, {"BM": rows, "BN": columns, "BK": 64}, aligned)
            options = {"num_warps": warps, "num_stages": stages}
            kernel = triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options)
            cache.writestr(f"{kernel.hash[:8]}/mm.cubin", kernel.asm["cubin"])
            cache.writestr(f"{kernel.hash[:8]}/mm.json", json.dumps(options | {"shared": kernel.metadata.shared}))


main()
