//! A child process for programs that cannot be their own.

fn main() -> std::process::ExitCode {
    chartgate_reader::serve_if_child();
    eprintln!("This program reads files for chartgate's library: name it in `Reader::child`.");
    std::process::ExitCode::from(2)
}
