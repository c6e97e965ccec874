//! `cargo context`. Its code is in the library, which build scripts use too.

fn main() -> std::process::ExitCode {
    context_check::run_command()
}
