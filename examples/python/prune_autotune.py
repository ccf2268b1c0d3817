"""Keeps Triton's autotuner from timing configurations that spill registers.

Run as a script, it needs no GPU: it compiles each configuration for an H100 and prints its registers and spills.
"""

from typing import Any

import sasslens
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

CONFIGS = [
    triton.Config({"TILE": 32}, num_warps=4),
    triton.Config({"TILE": 64}, num_warps=4),
    triton.Config({"TILE": 128}, num_warps=8),
    triton.Config({"TILE": 128}, num_warps=1),
]


@triton.jit
def normalize_tiles(x: tl.tensor, out: tl.tensor, TILE: tl.constexpr) -> None:
    """Scales each square tile by its largest value, which keeps the whole tile in registers."""
    at = (tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]) * TILE + tl.arange(0, TILE)[None, :]
    tile = tl.load(x + at)
    tl.store(out + at, tile * (1.0 / tl.max(tile)))


def spills(compiled: object) -> bool:
    """A kernel whose spills are unknown is given its chance."""
    return any(kernel.spill_store_bytes for kernel in sasslens.analyze(compiled))


def without_spills(configs: list[triton.Config], arguments: dict[str, Any], **more: Any) -> list[triton.Config]:
    """Compiles each configuration as the autotuner would, which then finds it in the cache."""
    given = {**arguments, **more}
    kept = [
        each for each in configs if not spills(normalize_tiles.run(**{**given, "warmup": True}, **each.all_kwargs()))
    ]
    return kept or configs


def tuned() -> Any:
    """The kernel to launch, as in `tuned()[lambda meta: (x.numel() // meta["TILE"] ** 2,)](x, out)`."""
    return triton.autotune(CONFIGS, key=[], prune_configs_by={"early_config_prune": without_spills})(normalize_tiles)


def compile_ahead(config: triton.Config) -> object:
    source = ASTSource(normalize_tiles, {"x": "*fp32", "out": "*fp32", "TILE": "constexpr"}, config.kwargs)
    return triton.compile(source, target=GPUTarget("cuda", 90, 32), options={"num_warps": config.num_warps})


if __name__ == "__main__":
    for config in CONFIGS:
        compiled = compile_ahead(config)
        (kernel,) = sasslens.analyze(compiled)
        print(
            f"TILE={config.kwargs['TILE']:<3} num_warps={config.num_warps}: {kernel.registers:3} registers, "
            f"{kernel.spill_store_bytes:4} bytes spilled, {'pruned' if spills(compiled) else 'kept'}"
        )
