"""Times `sasslens.analyze` on compiled Triton kernels, with and without their lines and values. It needs no GPU."""

import statistics
import time
from collections.abc import Callable

import sasslens
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

RUNS = 50


@triton.jit
def matmul(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor, TILE: tl.constexpr) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, size, 64):
        inner = start + tl.arange(0, 64)
        left = tl.load(a + rows[:, None] * size + inner[None, :])
        right = tl.load(b + inner[:, None] * size + columns[None, :])
        total += tl.dot(left, right)
    tl.store(c + rows[:, None] * size + columns[None, :], total.to(tl.float16))


def median_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        began = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def measure(tile: int) -> None:
    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "size": "i32", "TILE": "constexpr"}
    compiled = triton.compile(ASTSource(matmul, signature, {"TILE": tile}), target=GPUTarget("cuda", 90, 32))
    (kernel,) = sasslens.analyze(compiled)
    figures = median_ms(lambda: sasslens.analyze(compiled))
    detail = median_ms(lambda: [(each.lines, each.values) for each in sasslens.analyze(compiled)])
    print(f"{tile}x{tile} tiles, {kernel.instruction_count} instructions: {figures:.1f} ms, {detail:.1f} ms in detail")


if __name__ == "__main__":
    measure(64)
    measure(128)
