"""A register budget as a test. Run it with `pytest`, and point BUILD at your own library or build folder."""

from pathlib import Path

import pytest
import sasslens

BUILD = Path(__file__).parents[2] / "testdata/mesh.cubin"


@pytest.mark.parametrize("kernel", sasslens.analyze(BUILD), ids=lambda kernel: kernel.name)
def test_kernel_does_not_spill(kernel: sasslens.Kernel) -> None:
    assert kernel.spill_store_bytes == 0, kernel.listing()


def test_flux_kernels_fit_in_64_registers() -> None:
    report = sasslens.check(BUILD, kernel="cell_flux", budget={"registers": 64})
    # A failure prints the lines and calls that are to blame.
    assert report.passed, str(report)
