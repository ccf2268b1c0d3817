"""The fields of each object in the JSON output. generate_stubs.py writes this file."""

from typing import Any, Literal

from ._record import Record

class SummaryCall(Record):
    callee: str | None
    cause: str
    cause_code: Literal["div-f64", "div-f32", "rcp-f64", "rcp-f32", "rsqrt-f64", "sqrt-f64", "sqrt-f32", "div-i64", "rem-i64", "div-i16", "rem-i16", "pow-f64", "gamma", "divergent-shuffle", "divergent-vote", "divergent-warp-barrier", "divergent-barrier", "tensor-memory-check", "other-helper", "printf", "assert", "device-runtime", "noinline", "separate-compilation", "recursion", "function-pointer", "virtual-call", "trig-reduction", "emulated-mma", "device-heap"]
    estimated: bool | None
    executed: int | None
    held: int | None
    loop_depth: int | None
    offset: int
    operation_samples: int | None
    peak: int | None
    samples: int | None
    spike: bool | None
    within: str | None

class SummaryOccupancyStep(Record):
    percent: float
    registers: int

class SummaryOccupancy(Record):
    block_source: Literal['given', 'recorded', 'launch_bounds', 'assumed']
    block_threads: int
    blocks: int
    chip: str
    limiter: Literal['warps', 'blocks', 'shared_memory', 'barriers', 'tensor_memory', 'registers']
    next_step: SummaryOccupancyStep | None
    percent: float
    shared_bytes: int

class SummaryTiming(Record):
    count: int
    deviation_ns: float
    max_ns: int
    mean_ns: float
    median_ns: int
    min_ns: int
    total_ns: int

class SummaryProcessSummary(Record):
    process: str
    samples: int | None
    time: SummaryTiming | None

class SummaryRecordedSummary(Record):
    launch_call: SummaryTiming | None
    launch_latency: SummaryTiming | None
    launch_waiting: SummaryTiming | None
    launches: int
    processes: list[SummaryProcessSummary]
    samples: int | None
    samples_in_callees: int | None
    stalls: Any
    time: SummaryTiming | None
    weighted_live: float | None

class SummaryRegionSummary(Record):
    limit: int
    peak_live: int

class SummaryTritonMetadata(Record):
    num_stages: int
    num_warps: int
    shared: int

class SummaryRecord(Record):
    arch: str
    calls: list[SummaryCall]
    cubin: str
    decoded: bool
    file: str
    instruction_count: int
    kind: Literal["kernel", "function"]
    linked: bool
    name: str
    occupancy: SummaryOccupancy | None
    peak_estimated: bool | None
    peak_live: int | None
    recorded: SummaryRecordedSummary | None
    regions: list[SummaryRegionSummary]
    register_cap: int | None
    registers: int | None
    schema: int
    shared_bytes: int
    spill_load_bytes: int | None
    spill_store_bytes: int | None
    stack_bytes: int | None
    stack_unbounded: bool
    symbol: str
    traffic: Any
    triton: SummaryTritonMetadata | None

class AnnotatePlace(Record):
    file: str
    line: int

class AnnotateLine(Record):
    at_peak: int | None
    calls: int
    holds: int | None
    instructions: int
    is_peak: bool
    line: int
    peak_live: int | None
    samples: Any | None
    source: str | None
    spills: int | None
    traffic: Any
    typical_live: int | None

class AnnotateBody(Record):
    called_from: list[AnnotatePlace]
    file: str
    function: str
    kind: Literal["called", "inlined", "entry", "launcher"]
    lines: list[AnnotateLine]

class AnnotateFigures(Record):
    at_peak: int | None
    calls: int
    holds: int | None
    instructions: int
    peak_live: int | None
    samples: Any | None
    spills: int | None
    traffic: Any

class AnnotateRecord(Record):
    arch: str
    bodies: list[AnnotateBody]
    name: str
    no_line: AnnotateFigures
    peak_live: int | None
    registers: int | None
    schema: int
    symbol: str

class CallsFrame(Record):
    file: str
    function: str
    library: bool
    line: int

class CallsPoint(Record):
    frames: list[CallsFrame]
    offset: int

class CallsPlace(Record):
    file: str
    line: int

class CallsLoop(Record):
    at: CallsPlace | None
    offset: int

class CallsValue(Record):
    bits: int | None
    count: int
    kind: str
    last_use: CallsPoint | None
    loaded_from: str | None
    loop: CallsLoop | None
    made: CallsPoint | None
    name: str | None
    next_use: CallsPoint | None
    registers: list[int]
    relation: Literal["parameter", "variable", "element", "address", "accumulator", "fragment", "part"] | None
    statement: list[CallsFrame]
    variable: str | None
    why: Literal["written", "carried", "hoisted", "reused", "early"] | None

class CallsChangedLine(Record):
    calls: list[int]
    change: str
    file: str
    function: str
    line: int

class CallsVariantResult(Record):
    calls: int | None
    changes: list[str]
    instructions: int | None
    is_gain: bool
    lines: list[CallsChangedLine]
    median_ns: float
    occupancy_percent: float | None
    only_some_lines: bool
    output: Literal["differs", "equal", "unknown"]
    registers: int | None
    results: Literal["same", "exact-or-nan", "drops-checks", "approximate"]
    rounds: int
    shared_bytes: int
    shared_spill_load_bytes: int | None
    shared_spill_store_bytes: int | None
    speedup: float
    speedup_interval: list[float]
    spill_load_bytes: int | None
    spill_store_bytes: int | None
    stack_bytes: int | None

class CallsCall(Record):
    advice: str
    arguments: list[int] | None
    callee: str | None
    cause: str
    cause_code: Literal["div-f64", "div-f32", "rcp-f64", "rcp-f32", "rsqrt-f64", "sqrt-f64", "sqrt-f32", "div-i64", "rem-i64", "div-i16", "rem-i16", "pow-f64", "gamma", "divergent-shuffle", "divergent-vote", "divergent-warp-barrier", "divergent-barrier", "tensor-memory-check", "other-helper", "printf", "assert", "device-runtime", "noinline", "separate-compilation", "recursion", "function-pointer", "virtual-call", "trig-reduction", "emulated-mma", "device-heap"]
    estimated: bool | None
    executed: int | None
    frames: list[CallsFrame]
    held: int | None
    held_values: list[CallsValue]
    loop_depth: int | None
    nvdisasm_count: int | None
    offset: int
    operation_samples: int | None
    peak: int | None
    peak_outside: int | None
    samples: int | None
    sets_peak: bool | None
    spike: bool | None
    tried: CallsVariantResult | None
    within: str | None

class CallsRecord(Record):
    arch: str
    calls: list[CallsCall]
    name: str
    peak_live: int | None
    registers: int | None
    schema: int
    symbol: str

class ExplainShare(Record):
    kind: Literal["live", "live_at_peak", "gaps", "callee", "reserved", "unused", "rounding", "skipped_callee_saved", "skipped_caller_saved"]
    reason: str
    registers: int

class ExplainFrame(Record):
    file: str
    function: str
    library: bool
    line: int

class ExplainPoint(Record):
    frames: list[ExplainFrame]
    offset: int

class ExplainPlace(Record):
    file: str
    line: int

class ExplainLoop(Record):
    at: ExplainPlace | None
    offset: int

class ExplainSpill(Record):
    bytes: int
    load_bytes: int
    loop: ExplainLoop | None
    name: str | None
    register_limit: int | None
    relation: Literal["parameter", "variable", "element", "address", "accumulator", "fragment", "part"] | None
    shared: bool
    statement: list[ExplainFrame]
    store_bytes: int

class ExplainStackPart(Record):
    bytes: int
    frame_of: str
    frames: list[ExplainFrame]
    kind: Literal["spills", "call_arguments", "array", "parameter_copy", "saves", "other"]
    name: str | None
    shared_with: list[str]

class ExplainValue(Record):
    bits: int | None
    count: int
    kind: str
    last_use: ExplainPoint | None
    loaded_from: str | None
    loop: ExplainLoop | None
    made: ExplainPoint | None
    name: str | None
    next_use: ExplainPoint | None
    registers: list[int]
    relation: Literal["parameter", "variable", "element", "address", "accumulator", "fragment", "part"] | None
    statement: list[ExplainFrame]
    variable: str | None
    why: Literal["written", "carried", "hoisted", "reused", "early"] | None

class ExplainRecord(Record):
    allocation: list[ExplainShare]
    arch: str
    at: ExplainPoint | None
    live: int | None
    name: str
    peak_live: int | None
    registers: int | None
    schema: int
    spills: list[ExplainSpill] | None
    stack: list[ExplainStackPart]
    symbol: str
    values: list[ExplainValue]

class InlinesPlace(Record):
    file: str
    line: int

class InlinesFigures(Record):
    at_peak: int | None
    calls: int
    holds: int | None
    instructions: int
    peak_live: int | None
    samples: Any | None
    spills: int | None
    traffic: Any

class InlinesNode(Record):
    arch: str | None
    at: InlinesPlace | None
    children: list[InlinesNode]
    copies: int
    kind: Literal["inlined", "called", "loop", "root", "no_line", "others"]
    name: str
    self: InlinesFigures
    site: InlinesPlace | None
    symbol: str | None
    total: InlinesFigures

class InlinesRecord(Record):
    arch: str | None
    at: InlinesPlace | None
    children: list[InlinesNode]
    copies: int
    kind: Literal["inlined", "called", "loop", "root", "no_line", "others"]
    name: str
    schema: int
    self: InlinesFigures
    site: InlinesPlace | None
    symbol: str | None
    total: InlinesFigures

class CheckAssumedBlock(Record):
    kernels: int
    threads: int

class CheckPlace(Record):
    in_repository: bool
    line: int
    path: str
    text: str | None

class CheckCause(Record):
    code: str | None
    detail: str
    inlined_at: list[CheckPlace]
    kind: Literal["body", "function", "call", "register_cap", "shared_memory", "block_size", "allocation"]
    name: str
    place: CheckPlace | None
    values: str | None
    within: str | None

class CheckFigureChange(Record):
    budget: int | None
    measure: Literal["registers", "peak_live", "occupancy", "spill_store_bytes", "spill_load_bytes", "loop_spills", "shared_spills", "stack_bytes", "local_array_accesses", "calls", "spill_samples", "call_samples"]
    new: int
    old: int | None

class CheckAffected(Record):
    arch: str
    changes: list[CheckFigureChange]
    detail: str | None
    file: str | None
    kind: Literal["kernel", "function"]
    name: str
    symbol: str | None

class CheckFinding(Record):
    cause: CheckCause | None
    fingerprint: str
    help: str
    kernels: list[CheckAffected]
    level: Literal["allow", "warn", "deny"]
    message: str
    place: CheckPlace | None
    rule: Literal['cannot-launch', 'cannot-link', 'region-limit', 'serialised-wgmma', 'lost-setmaxnreg', 'registers', 'peak-live', 'occupancy', 'spills', 'loop-spills', 'shared-spills', 'local-array', 'debug-call', 'new-call', 'call-spike', 'stack', 'unlinked', 'hot-spill', 'hot-call', 'added-kernel', 'removed-kernel', 'unused-budget', 'unused-waiver']
    waiver: str | None

class CheckKernelName(Record):
    arch: str
    file: str | None
    kind: Literal["kernel", "function"]
    name: str
    symbol: str | None

class CheckAmbiguous(Record):
    new: list[CheckKernelName]
    old: list[CheckKernelName]

class CheckRenamed(Record):
    new: CheckKernelName
    old: CheckKernelName

class CheckPairing(Record):
    added: list[CheckKernelName]
    ambiguous: list[CheckAmbiguous]
    paired: int
    removed: list[CheckKernelName]
    renamed: list[CheckRenamed]

class CheckUnjudged(Record):
    help: str
    kernels: list[CheckKernelName]
    reason: str
    rules: list[Literal['cannot-launch', 'cannot-link', 'region-limit', 'serialised-wgmma', 'lost-setmaxnreg', 'registers', 'peak-live', 'occupancy', 'spills', 'loop-spills', 'shared-spills', 'local-array', 'debug-call', 'new-call', 'call-spike', 'stack', 'unlinked', 'hot-spill', 'hot-call', 'added-kernel', 'removed-kernel', 'unused-budget', 'unused-waiver']]

class CheckRecord(Record):
    assumed_block: CheckAssumedBlock | None
    baseline: str | None
    config: str | None
    debts: int
    findings: list[CheckFinding]
    improved: int
    kernels: list[CheckKernelName]
    notes: list[str]
    pairing: CheckPairing | None
    schema: int
    unjudged: list[CheckUnjudged]
    verdict: Literal["passed", "failed", "unjudged"]
    waived: list[CheckFinding]

class DiffAssumedBlock(Record):
    kernels: int
    threads: int

class DiffPlace(Record):
    in_repository: bool
    line: int
    path: str
    text: str | None

class DiffCause(Record):
    code: str | None
    detail: str
    inlined_at: list[DiffPlace]
    kind: Literal["body", "function", "call", "register_cap", "shared_memory", "block_size", "allocation"]
    name: str
    place: DiffPlace | None
    values: str | None
    within: str | None

class DiffFigureChange(Record):
    budget: int | None
    measure: Literal["registers", "peak_live", "occupancy", "spill_store_bytes", "spill_load_bytes", "loop_spills", "shared_spills", "stack_bytes", "local_array_accesses", "calls", "spill_samples", "call_samples"]
    new: int
    old: int | None

class DiffAffected(Record):
    arch: str
    changes: list[DiffFigureChange]
    detail: str | None
    file: str | None
    kind: Literal["kernel", "function"]
    name: str
    symbol: str | None

class DiffShift(Record):
    cause: DiffCause
    is_trade: bool
    kernels: list[DiffAffected]

class DiffKernelName(Record):
    arch: str
    file: str | None
    kind: Literal["kernel", "function"]
    name: str
    symbol: str | None

class DiffAmbiguous(Record):
    new: list[DiffKernelName]
    old: list[DiffKernelName]

class DiffRenamed(Record):
    new: DiffKernelName
    old: DiffKernelName

class DiffPairing(Record):
    added: list[DiffKernelName]
    ambiguous: list[DiffAmbiguous]
    paired: int
    removed: list[DiffKernelName]
    renamed: list[DiffRenamed]

class DiffTiming(Record):
    count: int
    deviation_ns: float
    max_ns: int
    mean_ns: float
    median_ns: int
    min_ns: int
    total_ns: int

class DiffStallShare(Record):
    new: float
    old: float
    reason: str

class DiffTimed(Record):
    arch: str
    file: str | None
    kind: Literal["kernel", "function"]
    name: str
    new: DiffTiming | None
    old: DiffTiming | None
    ratio: float | None
    stalls: list[DiffStallShare] | None
    symbol: str | None
    within_noise: bool | None

class DiffTotal(Record):
    better: int
    measure: Literal["registers", "peak_live", "occupancy", "spill_store_bytes", "spill_load_bytes", "loop_spills", "shared_spills", "stack_bytes", "local_array_accesses", "calls", "spill_samples", "call_samples"]
    worse: int

class DiffRecord(Record):
    assumed_block: DiffAssumedBlock | None
    better: list[DiffShift]
    idle_pairs: list[str]
    incomplete: int
    new: str
    notes: list[str]
    old: str
    pairing: DiffPairing
    schema: int
    timed: list[DiffTimed]
    tolerated: list[DiffShift]
    totals: list[DiffTotal]
    warnings: list[str]
    worse: list[DiffShift]

class WhatIfFailedVariant(Record):
    changes: list[str]
    reason: str

class WhatIfSourceLine(Record):
    file: str
    function: str
    line: int

class WhatIfLineGain(Record):
    gain_up_to_here: float | None
    lines: list[WhatIfSourceLine]
    speedup_up_to_here: float | None
    speedup_without: float | None

class WhatIfSlowPath(Record):
    at: WhatIfSourceLine | None
    cause: str
    offset: int
    reached: int
    taken: int | None

class WhatIfChangedLine(Record):
    calls: list[int]
    change: str
    file: str
    function: str
    line: int

class WhatIfVariantResult(Record):
    calls: int | None
    changes: list[str]
    instructions: int | None
    is_gain: bool
    lines: list[WhatIfChangedLine]
    median_ns: float
    occupancy_percent: float | None
    only_some_lines: bool
    output: Literal["differs", "equal", "unknown"]
    registers: int | None
    results: Literal["same", "exact-or-nan", "drops-checks", "approximate"]
    rounds: int
    shared_bytes: int
    shared_spill_load_bytes: int | None
    shared_spill_store_bytes: int | None
    speedup: float
    speedup_interval: list[float]
    spill_load_bytes: int | None
    spill_store_bytes: int | None
    stack_bytes: int | None

class WhatIfRecord(Record):
    arch: str
    block_threads: int | None
    cubin: str
    device: str | None
    failed: list[WhatIfFailedVariant]
    gain_by_line: list[WhatIfLineGain]
    gpu_time_share: float | None
    launch: int | None
    name: str
    noise: float | None
    patch_cap: int | None
    program_speedup: float | None
    ptxas: str | None
    recommended: int | None
    recorded_ns: float | None
    reproduced: bool | None
    schema: int
    shipped_ns: float | None
    shipped_ptxas: str | None
    shipped_registers: int | None
    skipped: str | None
    slow_paths: list[WhatIfSlowPath] | None
    slow_paths_failure: str | None
    symbol: str
    tightest_cap: int | None
    untried: int
    variants: list[WhatIfVariantResult]
    without_effect: list[str]

class Line(AnnotateLine):
    file: str | None
    function: str
