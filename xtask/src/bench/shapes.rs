//! CUDA sources that grow along one axis each.

use std::fmt::Write;

pub struct Shape {
    pub name: &'static str,
    /// The smaller of the two sizes. The other is ten times as large.
    pub size: usize,
    pub flags: &'static [&'static str],
    pub source: fn(usize) -> String,
    /// The build that an audit holds it against, if that is not the shape itself.
    pub before: Option<fn(usize) -> String>,
}

const fn shape(name: &'static str, size: usize, source: fn(usize) -> String) -> Shape {
    Shape { name, size, flags: &[], source, before: None }
}

pub const SHAPES: [Shape; 10] = [
    shape("divisions", 200, divisions),
    shape("predicated", 400, predicated_lines),
    shape("switch", 50, switch_cases),
    Shape { flags: &["-maxrregcount=32"], ..shape("spills", 400, spilled_values) },
    shape("callees", 100, |count| chain_of_functions(count, "__noinline__")),
    shape("inlined", 100, |count| chain_of_functions(count, "__forceinline__")),
    shape("depth", 20, nested_functions),
    Shape {
        before: Some(|count| instances(count, false)),
        ..shape("instances", 240, |count| instances(count, true))
    },
    Shape {
        before: Some(|count| lambdas(count, false)),
        ..shape("lambdas", 100, |count| lambdas(count, true))
    },
    shape("table", 100_000, table_on_one_line),
];

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn kernel(body: &str) -> String {
    format!(
        "__global__ void k(float* out, const volatile float* in, int n) {{
  float a = in[threadIdx.x], b = in[1], c = in[2];
{body}  out[threadIdx.x] = a + b + c;
}}\n"
    )
}

fn divisions(count: usize) -> String {
    kernel(&lines(count, |i| format!("  a = (a + {i}.5) / (b + a) + c;"))).replace("float", "double")
}

fn predicated_lines(count: usize) -> String {
    kernel(&lines(count, |i| format!("  if (b > {i}.5f) a = in[{i}]; if (c < {i}.25f) out[{i}] = a;")))
}

fn switch_cases(count: usize) -> String {
    let case = |i: usize| {
        let [x, y] = [i, i + 1].map(|turn| ["a", "b", "c"][turn % 3]);
        format!("    case {i}: {x} = {x} * {y} + out[{i}]; break;")
    };
    kernel(&format!("  for (int i = 0; i < n; ++i) switch (int(in[i])) {{\n{}  }}\n", lines(count, case)))
}

fn spilled_values(count: usize) -> String {
    let loads = lines(count, |i| format!("  float v{i} = in[{i} + threadIdx.x];"));
    kernel(&(loads + &lines(count, |i| format!("  a = a * in[0] + v{};", count - 1 - i))))
}

fn chain_of_functions(count: usize, inlining: &str) -> String {
    let functions =
        lines(count, |i| format!("__device__ {inlining} float f{i}(float x) {{ return x * x + {i}; }}"));
    functions + &kernel(&lines(count, |i| format!("  a = f{i}(a) * b;")))
}

fn nested_functions(depth: usize) -> String {
    let mut source = String::from("__device__ float f0(float x) { return x; }\n");
    for i in 1..=depth {
        let inner = i - 1;
        _ = writeln!(
            source,
            "__device__ __forceinline__ float f{i}(float x) {{\n  return f{inner}(x * x + {i}) * x;\n}}"
        );
    }
    source + &kernel(&format!("  a = f{depth}(a);\n"))
}

/// A body that holds `taps` values at once.
fn window(taps: usize) -> String {
    format!(
        "float t[{taps}], s = 0; for (int j = 0; j < {taps}; ++j) s += t[j] = out[j * 64 + threadIdx.x]; \
         for (int j = 0; j < {taps}; ++j) r = r * s + t[j]; out[threadIdx.x] = r;"
    )
}

/// Afterwards the template has one more argument, and needs more registers.
fn instances(count: usize, is_after: bool) -> String {
    let (parameter, argument, taps) = if is_after { (", bool Fast", ", true", 40) } else { ("", "", 8) };
    let template = format!(
        "template <int I{parameter}> __global__ void k(float* out) {{\n  float r = I; {}\n}}\n",
        window(taps)
    );
    template + &lines(count, |i| format!("template __global__ void k<{i}{argument}>(float*);"))
}

/// Afterwards there is one more lambda in front, which renumbers all, and the middle one has grown. They are
/// too alike to be paired, so a plain kernel keeps `diff` from giving up.
fn lambdas(count: usize, is_after: bool) -> String {
    let launch = |body: &str| format!("  launch<<<1, 1>>>([=] __device__() {{ {body} }});");
    let body = |i: usize| match is_after && i == count / 2 {
        true => format!("float r = 0; {}", window(40)),
        false => format!("out[threadIdx.x] += {i}.5f;"),
    };
    let first = if is_after { launch("*out = sqrtf(*out);") } else { String::new() };
    let launches = lines(count, |i| launch(&body(i)));
    format!(
        "__global__ void plain() {{}}\ntemplate <class F> __global__ void launch(F f) {{ f(); }}\nvoid step(float* out) {{\n{first}\n{launches}}}\n"
    )
}

/// Ten bytes for each entry.
fn table_on_one_line(entries: usize) -> String {
    let table: String = (0..entries).map(|i| format!("{:7}.f,", i * 7 % 1_000_000)).collect();
    format!("__device__ const float table[] = {{{table}}};\n{}", kernel("  a *= table[n];\n"))
}
