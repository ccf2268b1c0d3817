//! The `sasslens` command.

/// A library's analysis makes millions of small allocations, many of which another thread frees.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    sasslens_cli::commands::main(std::env::args_os().collect()).into()
}
