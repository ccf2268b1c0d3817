"""Kernels of Triton, CuPy and Numba, held against what the compiler or the driver says of them."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
import sasslens

sys.path.insert(0, str(Path(__file__).parents[3] / "examples/python"))

pytestmark = pytest.mark.filterwarnings("ignore::sasslens.InputWarning")

SCALE = """
extern "C" __global__ void scale(double* x, double by) {
  x[threadIdx.x] /= by;
}
"""


TEMPLATES = """
template <class T> __global__ void halve(T* x) { x[threadIdx.x] /= 2; }
"""


def test_the_pruned_triton_configuration_is_the_one_that_ptxas_spills(tmp_path: Path) -> None:
    import triton
    from prune_autotune import CONFIGS, compile_ahead, spills

    verdicts = []
    for config in CONFIGS:
        compiled: Any = compile_ahead(config)
        (tmp_path / "kernel.ptx").write_text(compiled.asm["ptx"])
        ptxas = [triton.knobs.nvidia.ptxas.path, "-v", "-lineinfo", "-arch=sm_90a", "kernel.ptx"]
        said = subprocess.run(ptxas, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
        (kernel,) = sasslens.analyze(compiled)
        assert f"Used {kernel.registers} registers" in said
        assert spills(compiled) == (not re.search(r"\b0 bytes spill stores", said))
        assert kernel.occupancy and kernel.occupancy.block_threads == 32 * config.num_warps
        assert any("tl.load" in (line.source or "") for line in kernel.lines)
        verdicts.append(spills(compiled))
    assert verdicts == [False, False, False, True]


def test_a_triton_function_must_have_been_compiled() -> None:
    import triton
    from prune_autotune import normalize_tiles

    with pytest.raises(sasslens.NoKernelError, match="launch it"):
        sasslens.analyze(triton.jit(normalize_tiles.fn))


@pytest.mark.gpu
def test_the_autotuner_times_only_the_kept_configurations() -> None:
    import torch
    from prune_autotune import tuned

    x = torch.rand(128 * 128 * 8, device="cuda")
    out, function = torch.empty_like(x), tuned()
    launched = function[lambda meta: (x.numel() // meta["TILE"] ** 2,)](x, out)
    assert len(function.configs_timings) == 3 and len(sasslens.analyze(function)) == 4
    assert sasslens.analyze(launched)[0].registers == launched.n_regs


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["nvrtc", "nvcc"])
def test_a_cupy_kernel_has_the_drivers_registers_and_its_lines(backend: str) -> None:
    import cupy

    raw = cupy.RawKernel("#include <cupy/complex.cuh>" + SCALE, "scale", backend=backend)
    (kernel,) = sasslens.analyze(raw)
    assert (kernel.registers, kernel.calls[0].cause) == (raw.num_regs, "double division")
    assert any("/= by" in (line.source or "") for line in kernel.lines)
    assert sasslens.analyze(cupy.RawModule(code=SCALE))[0].name == "scale"


@pytest.mark.gpu
def test_a_cupy_kernel_stands_for_itself_and_a_module_for_all_of_its_kernels() -> None:
    import cupy

    module = cupy.RawModule(code=TEMPLATES, name_expressions=["halve<int>", "halve<double>"])
    assert [kernel.name for kernel in sasslens.analyze(module)] == ["halve<double>", "halve<int>"]
    assert [kernel.name for kernel in sasslens.analyze(module.get_function("halve<int>"))] == ["halve<int>"]


@pytest.mark.gpu
def test_a_numba_kernel_has_the_drivers_registers_and_its_lines() -> None:
    import numpy
    from numba import cuda

    @cuda.jit(lineinfo=True)
    def scale(x: Any, by: Any) -> None:
        x[cuda.threadIdx.x] /= by

    with pytest.raises(sasslens.NoKernelError, match="launch it"):
        sasslens.analyze(scale)
    scale[1, 32](cuda.to_device(numpy.ones(32)), 3.0)
    (kernel,) = [each for each in sasslens.analyze(scale) if each.kind == "kernel"]
    assert [kernel.registers] == list(scale.get_regs_per_thread().values())
    assert any("/= by" in (line.source or "") for line in kernel.lines)
