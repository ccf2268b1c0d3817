"""Turns paths, bytes and the kernels of other libraries into inputs of a session.

Those libraries are told by the module of an object's class, so none is imported unless the caller uses it.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from .errors import NoKernelError


class Inputs:
    """The inputs in the form that a session takes. Temporary source files last as long as this does."""

    def __init__(self, x: object, archs: list[str]) -> None:
        # A path, or a name with bytes and Triton's metadata.
        self.items: list[str | tuple[str, bytes, str | None]] = []
        self._archs = archs
        # A CuPy `RawKernel` stands for one kernel of its code, where every other input stands for all that it holds.
        self._symbols: list[str] = []
        self._has_whole_input = False
        self._sources: dict[str, tempfile.TemporaryDirectory[str]] = {}
        self._add(x)
        if not self.items:
            raise NoKernelError("the list of inputs is empty")

    def kernel_pattern(self) -> str | None:
        """What selects the kernels that the inputs stand for, if these are not all."""
        return None if self._has_whole_input else f"^({'|'.join(map(re.escape, self._symbols))})$"

    def _add(self, x: object) -> None:
        if isinstance(x, (list, tuple)):
            for each in x:
                self._add(each)
            return
        libraries = {kind.__module__.partition(".")[0] for kind in type(x).__mro__}
        if "cupy" in libraries and hasattr(x, "code"):
            self._add_cupy(x)
            return
        self._has_whole_input = True
        if isinstance(x, (str, os.PathLike)):
            self.items.append(os.fsdecode(x))
        elif isinstance(x, (bytes, bytearray, memoryview)):
            self.items.append(("bytes", bytes(x), None))
        elif "triton" in libraries:
            self._add_triton(x)
        elif libraries & {"numba", "numba_cuda"}:
            self._add_numba(x)
        else:
            raise _unknown(x)

    def _add_triton(self, x: Any) -> None:
        """Takes a compiled kernel, or every variant that a `@triton.jit` function has compiled."""
        if hasattr(x, "asm"):
            kernels = [x]
        else:
            # Autotuners and heuristics wrap the function.
            while not hasattr(x, "device_caches") and hasattr(x, "fn"):
                x = x.fn
            if not hasattr(x, "device_caches"):
                raise _unknown(x)
            kernels = [kernel for caches in x.device_caches.values() for kernel in caches[0].values()]
        if not kernels:
            raise _not_compiled(x)
        for kernel in kernels:
            if "cubin" not in kernel.asm:
                raise NoKernelError(f"{kernel.name} was not compiled for an NVIDIA GPU")
            metadata = json.dumps(kernel.metadata._asdict(), default=str)
            self.items.append((kernel.name, kernel.asm["cubin"], metadata))

    def _add_numba(self, x: Any) -> None:
        """Takes one overload of a `@cuda.jit` function, or all of them."""
        overloads = list(x.overloads.values()) if hasattr(x, "overloads") else [x]
        if not overloads:
            raise _not_compiled(x)
        for overload in overloads:
            if not hasattr(getattr(overload, "library", None), "get_cubin"):
                raise _unknown(x)
            cubin = overload.library.get_cubin()
            self.items.append((getattr(x, "__name__", "numba"), bytes(getattr(cubin, "code", cubin)), None))

    def _add_cupy(self, x: Any) -> None:
        """Takes a `RawKernel` or `RawModule`. CuPy keeps no cubin, so this compiles the code as CuPy does."""
        from cupy._core.core import assemble_cupy_compiler_options
        from cupy.cuda import compiler

        if hasattr(x, "name"):
            self._symbols.append(x.name)
            # A kernel tells the templates of its module only to pickle.
            name, templates = x.name, x.__getstate__()["name_expressions"]
        else:
            self._has_whole_input = True
            name, templates = "module", x.name_expressions
        if x.code is None:
            self.items.append(x.file_path)
            return
        code = f'#line 1 "{self._source_file(x.code)}"\n{x.code}'
        options = (*assemble_cupy_compiler_options(tuple(x.options)), "-ftz=true", "-lineinfo")
        # None stands for the current GPU.
        archs: list[str | None] = [arch.removeprefix("sm_") for arch in self._archs]
        for arch in archs or [None]:
            if x.backend == "nvcc":
                cubin = compiler.compile_using_nvcc(code, options, arch)
            else:
                cubin, _ = compiler.compile_using_nvrtc(code, options, arch, name_expressions=templates)
            self.items.append((name, cubin, None))

    def _source_file(self, code: str) -> Path:
        """A listing reads its source from a file. Equal code has one, so that it gives one cubin."""
        if code not in self._sources:
            self._sources[code] = tempfile.TemporaryDirectory(prefix="sasslens-")
        file = Path(self._sources[code].name, "kernel.cu")
        file.write_text(code, encoding="utf-8")
        return file


def _unknown(x: object) -> TypeError:
    return TypeError(
        f"cannot analyse an object of type {type(x).__name__}; pass a path, bytes, a Triton kernel, a CuPy RawKernel "
        "or RawModule, a Numba CUDA kernel, or a list of these"
    )


def _not_compiled(x: object) -> NoKernelError:
    return NoKernelError(f"{getattr(x, '__name__', x)} has not been compiled yet; launch it once first")
