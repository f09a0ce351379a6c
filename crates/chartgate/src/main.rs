//! The command line.

mod commands;
mod output;
mod report_file;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// The one door into a patient's record.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 all admitted, 1 something was held, 2 could not be done.")]
struct Arguments {
    /// Print JSON Lines, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the results in a report; nothing is stored
    Read(commands::read::Read),
    /// Tell a model's true claims about a report from its false ones; nothing is stored
    Check(commands::check::Check),
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            // `| head` closes the pipe on purpose.
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                eprintln!("chartgate: {}", output::printable(&format!("{error:#}")));
            }
            ExitCode::from(2)
        }
    }
}

/// True if everything was admitted.
fn run(Arguments { json, command }: Arguments) -> anyhow::Result<bool> {
    let mut out = BufWriter::new(io::stdout().lock());
    let admitted = match command {
        Command::Read(read) => read.run(json, &mut out)?,
        Command::Check(check) => check.run(json, &mut out)?,
    };
    out.flush()?;
    Ok(admitted)
}
