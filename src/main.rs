//! The `fathom` command.

fn main() -> std::process::ExitCode {
    fathom::main()
}
