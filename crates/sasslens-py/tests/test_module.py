"""The installed module, held against the installed command."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import pytest
import sasslens

ROOT = Path(__file__).parents[3]
DATA = ROOT / "testdata"
MESH = DATA / "mesh.cubin"
COMMAND = Path(sys.executable).with_name("sasslens")

pytestmark = pytest.mark.filterwarnings("ignore::sasslens.InputWarning")


def run(*arguments: object) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)


def answer(*arguments: object) -> list[Any]:
    return [json.loads(line) for line in run(*arguments, "--format=json").stdout.splitlines()]


def plain(records: Any) -> list[Any]:
    return [record.to_dict() for record in records]


@pytest.mark.parametrize("name", ["mesh.cubin", "calls.cubin", "containers/librdc.so", "recordings/mesh.capture"])
def test_every_answer_equals_the_commands(name: str) -> None:
    path = DATA / name
    kernels = sasslens.analyze(path, source_root=DATA / "src")

    def by_symbol(*command: str) -> list[Any]:
        records = {each["symbol"]: each for each in answer(*command, path, "--source-root", DATA / "src")}
        return [records[kernel.symbol] for kernel in kernels]

    assert plain(kernels) == answer("summary", path, "--source-root", DATA / "src")
    assert [plain(kernel.bodies) for kernel in kernels] == [each["bodies"] for each in by_symbol("annotate", "--all")]
    assert [plain(kernel.calls) for kernel in kernels] == [each["calls"] for each in by_symbol("calls")]
    assert [plain(kernel.values) for kernel in kernels] == [each["values"] for each in by_symbol("explain", "--all")]
    assert [kernel.inlines.to_dict() for kernel in kernels] == by_symbol("inlines", "--threshold=0")


def test_fields_are_attributes() -> None:
    (flux,) = sasslens.analyze(MESH.read_bytes(), kernel="cell_flux<false>", arch="sm_90", block_size=256)
    # ptxas -v reports 56 registers for it.
    assert (flux.registers, flux.calls[0].cause) == (56, "double division")
    assert flux.occupancy and flux.occupancy.block_threads == 256
    busiest = max(flux.lines, key=lambda line: line.peak_live or 0)
    assert busiest.file and busiest.peak_live == flux.peak_live
    assert flux.explain(at=(busiest.file, busiest.line)).values


def test_a_notebook_shows_the_source_as_text(tmp_path: Path) -> None:
    (flux,) = sasslens.analyze(MESH, kernel="cell_flux<false>", source_root=DATA / "src")
    page = flux._repr_html_()
    assert "cell_flux&lt;false&gt;" in page and "<false>" not in page and "\x1b" not in page
    assert "limiter(" in flux.listing() and "<span style=" in page


def test_errors_are_typed(tmp_path: Path) -> None:
    with pytest.raises(sasslens.ReadError, match="missing.cubin"):
        sasslens.analyze(tmp_path / "missing.cubin")
    for damaged in [
        b"not a cubin",
        MESH.read_bytes()[:3000],
        [MESH, (DATA / "containers/lz4.fatbin").read_bytes()[:200]],
    ]:
        with pytest.raises(sasslens.InputError):
            sasslens.analyze(damaged)
    with pytest.raises(sasslens.NoKernelError, match="absent"):
        sasslens.analyze(MESH, kernel="absent")
    with pytest.raises(sasslens.AuditError, match="registres"):
        sasslens.check(MESH, budget={"registres": 64})
    with pytest.raises(sasslens.RebuildError):
        sasslens.what_if(MESH, ptxas=tmp_path / "ptxas")
    with pytest.raises(ValueError, match="arch"):
        sasslens.analyze(MESH, arch="hopper")
    with pytest.raises(TypeError, match="cannot analyse"):
        sasslens.analyze(42)
    with pytest.raises(TypeError, match="kernels"):
        sasslens.analyze(MESH, kernels="flux")  # type: ignore[call-arg]


def test_a_build_without_lines_is_warned_of() -> None:
    with pytest.warns(sasslens.InputWarning, match="lineinfo"):
        assert sasslens.analyze(DATA / "producers/no_lines.cubin")[0].lines == []


def test_check_and_diff_equal_the_commands(tmp_path: Path) -> None:
    old, new, baseline = DATA / "audit/taps8.cubin", DATA / "audit/taps40.cubin", tmp_path / "registers.baseline"
    run("baseline", old, "-o", baseline)
    assert sasslens.check(old, baseline=baseline)
    report = sasslens.check(new, baseline=baseline)
    assert not report and [report.to_dict()] == answer("check", new, "--baseline", baseline)
    for side in [old, baseline]:
        assert [sasslens.diff(side, new).to_dict()] == answer("diff", side, new)
    assert [sasslens.check(MESH, kernel="cell_flux<false>", budget={"registers": n}).passed for n in (55, 56)] == [
        False,
        True,
    ]


def test_what_if_equals_the_command() -> None:
    (kernel,) = sasslens.what_if(MESH, kernel="cell_flux<false>", cap=40)
    assert [kernel.to_dict()] == answer("what-if", MESH, "-k", "cell_flux<false>", "--cap=40")
    assert [variant.registers for variant in kernel.variants if variant.changes == ["cap=40"]] == [40]


def test_other_threads_run_during_an_analysis(tmp_path: Path) -> None:
    """The assembler waits for a line from this thread, which needs the GIL to send it."""
    pipe, ptxas = tmp_path / "pipe", tmp_path / "ptxas"
    os.mkfifo(pipe)
    ptxas.write_text(f'#!/bin/sh\ntimeout 20 cat "{pipe}" > "{tmp_path}/heard"\nexit 1\n')
    ptxas.chmod(0o755)

    def rebuild() -> None:
        with pytest.raises(sasslens.RebuildError):
            sasslens.what_if(MESH, ptxas=ptxas)

    worker = threading.Thread(target=rebuild)
    worker.start()
    with pipe.open("w") as sent:
        sent.write("running")
    worker.join()
    assert (tmp_path / "heard").read_text() == "running"


def count_kernels() -> int:
    return len(sasslens.analyze(MESH))


def test_a_forked_worker_can_analyse() -> None:
    here = count_kernels()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_kernels).get(timeout=60) == here == 4


def test_the_command_passes_on_exit_codes_and_signals(tmp_path: Path) -> None:
    assert run("--version").stdout == f"sasslens {sasslens.__version__}\n"
    assert run("summary", tmp_path / "missing").returncode == 2
    assert run("record", "-o", tmp_path / "run.capture", "sh", "-c", "exit 7").returncode == 7
    # Python ignores this signal, and a recorded program must not inherit that.
    killed = run("record", "-o", tmp_path / "run.capture", "sh", "-c", "kill -PIPE $$")
    assert killed.returncode == 128 + signal.SIGPIPE


def test_the_stubs_are_those_of_the_schemas() -> None:
    stubs = subprocess.check_output([sys.executable, ROOT / "crates/sasslens-py/generate_stubs.py", COMMAND], text=True)
    assert stubs == Path(sasslens.__file__).with_name("records.pyi").read_text(), "run generate_stubs.py"
