"""PyTorch programs that are awkward to record, one for each value of the first argument."""

import ctypes
import multiprocessing
import signal
import sys


def multiply(times: int) -> int:
    """On Hopper, cuBLAS runs this product with an nvjet kernel."""
    import torch

    matrix = torch.ones(4096, 4096, device="cuda", dtype=torch.bfloat16)
    for _ in range(times):
        product = matrix @ matrix
    return int(product[0, 0].item())


def in_forked_process() -> None:
    """The worker leaves by `_exit`."""
    worker = multiprocessing.get_context("fork").Process(target=multiply, args=(40,))
    worker.start()
    worker.join()
    print(worker.exitcode)


def in_terminated_process() -> None:
    """The worker is ended by SIGTERM, as those of a pool often are."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def work() -> None:
        results.put(multiply(40))
        signal.pause()

    worker = context.Process(target=work)
    worker.start()
    results.get()
    worker.terminate()
    worker.join()
    print(worker.exitcode)


def beside_profiler() -> None:
    import torch

    multiply(10)
    with torch.profiler.profile():
        multiply(20)
    print(multiply(10))


def imported_late() -> None:
    """CUDA has started, and so sasslens has chosen a CUPTI, before PyTorch asks for its own."""
    ctypes.CDLL("libcuda.so.1").cuInit(0)
    print(multiply(40))


if __name__ == "__main__":
    {
        "matmul": lambda: print(multiply(40)),
        "fork": in_forked_process,
        "terminate": in_terminated_process,
        "profiler": beside_profiler,
        "late": imported_late,
    }[sys.argv[1]]()
