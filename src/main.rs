//! The `spirv-shrink` command.

fn main() -> std::process::ExitCode {
    spirv_shrink::cli::main()
}
