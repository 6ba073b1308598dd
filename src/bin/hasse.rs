//! The `hasse` program.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hassedb::cli::main(std::env::args_os()).into()
}
