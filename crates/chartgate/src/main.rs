//! The command line.

mod commands;
mod output;
mod report_file;
mod store;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::store::Globals;

/// A write makes many small allocations, some freed on another thread. This one reuses them while they are in cache.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// The one door into a patient's record.
#[derive(Parser)]
#[command(name = "chartgate", version)]
#[command(
    after_help = "Exit status: 0 all admitted or verified; 1 something was held, rejected or failed; 2 could not be done."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

// Deferred, because building every command's options takes a tenth of the time of reading a report.
// A doc comment on a flattened `Args` would then replace its command's description, so those have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Preserve laboratory reports, and record the results that they prove
    Ingest(commands::ingest::Ingest),
    /// Record FHIR, HL7 v2, tables or writes as JSON Lines
    Import(commands::import::Import),
    /// Print a patient's facts as a FHIR Bundle, a table or a summary
    Export(commands::export::Export),
    /// List the results in a report; nothing is stored
    Read(commands::read::Read),
    /// Tell a model's true claims about a report from its false ones; nothing is stored
    Check(commands::check::Check),
    /// Print a report's visible text, for a model of your own; nothing is stored
    Text(commands::models::Text),
    /// Print the JSON Schema of claims, to constrain a model of your own
    Schema,
    /// List a patient's current facts
    Facts(commands::facts::Facts),
    /// Show one test over time
    Trend(commands::trend::Trend),
    /// List the preventive care that is due
    Reminders(commands::reminders::Reminders),
    /// See and decide what is held
    #[command(subcommand)]
    Review(commands::review::Review),
    /// List patients, and confirm their names
    #[command(subcommand)]
    Patient(commands::patient::Patient),
    /// Make two records of one person one
    Merge(commands::merge::Merge),
    /// Undo a merge
    Unmerge(commands::merge::Unmerge),
    /// List documents, answer their questions, and settle their dates, number format or identity
    #[command(subcommand)]
    Document(commands::document::Document),
    /// List, change and forget the replies that are remembered for laboratories
    #[command(subcommand)]
    Replies(commands::replies::Replies),
    /// Map a source's own test names, codes and units
    #[command(subcommand)]
    Map(commands::map::Map),
    /// Load the official RxNorm or LOINC release
    #[command(subcommand)]
    Vocabulary(commands::map::Vocabulary),
    /// Serve the API, FHIR and the web pages
    Serve(commands::serve::Serve),
    /// Print a one-time link to the web pages
    SignIn(commands::sign_in::SignIn),
    /// Serve the web pages over a throwaway store of synthetic patients
    Demo(commands::demo::Demo),
    /// Give an agent MCP tools on standard input and output, through a running server
    Mcp(commands::models::Mcp),
    /// See and decide the actions that agents ask for
    #[command(subcommand)]
    Action(commands::agents::Action),
    /// See and drop agents' notes
    #[command(subcommand)]
    Note(commands::agents::Note),
    /// Keep the reference texts that agents may search
    #[command(subcommand)]
    Reference(commands::agents::Reference),
    /// Issue, list and revoke credentials
    #[command(subcommand)]
    Token(commands::token::Token),
    /// Show, check and load the policy
    #[command(subcommand)]
    Policy(commands::policy::Policy),
    /// See what is waiting to be forwarded, and retry what was refused
    #[command(subcommand)]
    Outbox(commands::outbox::Outbox),
    /// Say why a fact is in the record
    Why(commands::why::Why),
    /// List the ledger's latest entries
    Audit(commands::why::Audit),
    /// Check the ledger, and the record against it
    Verify(commands::ledger::Verify),
    /// Make and check checkpoints, receipts and consistency proofs
    #[command(subcommand)]
    Ledger(commands::ledger::Ledger),
    /// Withdraw what rests on a source, a document or an extractor
    Recall(commands::recall::Recall),
    /// Read the stored documents again, and list what would differ
    Recheck(commands::document::Recheck),
    /// Erase a patient for good
    Erase(commands::recall::Erase),
    /// Copy the store to one file, while it is in use
    Backup(commands::custody::Backup),
    /// Put a backup in place, keeping later erasures, revocations and recalls
    Restore(commands::custody::Restore),
    /// Replace the master key
    RotateKey,
    /// Move a SQLite store to PostgreSQL
    Move(commands::custody::Move),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    chartgate_reader::serve_if_child();
    // Windows shells leave wildcards to the program.
    match run(Arguments::parse_from(wild::args_os())) {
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

/// True if everything was admitted or verified.
fn run(Arguments { command, globals }: Arguments) -> anyhow::Result<bool> {
    let (globals, out) = (&globals, &mut BufWriter::new(io::stdout()));
    let sound = match command {
        Command::Ingest(ingest) => ingest.run(globals, out),
        Command::Import(import) => import.run(globals, out),
        Command::Export(export) => export.run(globals, out),
        Command::Merge(merge) => merge.run(globals, out),
        Command::Unmerge(unmerge) => unmerge.run(globals, out),
        Command::Read(read) => read.run(globals.json, out),
        Command::Check(check) => globals.install_loinc().and_then(|()| check.run(globals.json, out)),
        Command::Facts(facts) => facts.run(globals, out),
        Command::Trend(trend) => trend.run(globals, out),
        Command::Review(review) => review.run(globals, out),
        Command::Patient(patient) => patient.run(globals, out),
        Command::Document(document) => document.run(globals, out),
        Command::Replies(replies) => replies.run(globals, out),
        Command::Map(map) => map.run(globals, out),
        Command::Vocabulary(vocabulary) => vocabulary.run(globals),
        Command::Serve(serve) => serve.run(globals, out),
        Command::SignIn(sign_in) => sign_in.run(globals, out),
        Command::Demo(demo) => demo.run(globals.json, out),
        Command::Reminders(reminders) => reminders.run(globals, out),
        Command::Text(text) => text.run(globals.json, out),
        Command::Schema => commands::models::schema(globals.json, out),
        Command::Mcp(mcp) => mcp.run(out),
        Command::Action(action) => action.run(globals, out),
        Command::Note(note) => note.run(globals, out),
        Command::Reference(reference) => reference.run(globals, out),
        Command::Token(token) => token.run(globals, out),
        Command::Policy(policy) => policy.run(globals, out),
        Command::Outbox(outbox) => outbox.run(globals, out),
        Command::Why(why) => why.run(globals, out),
        Command::Audit(audit) => audit.run(globals, out),
        Command::Verify(verify) => verify.run(globals, out),
        Command::Ledger(ledger) => ledger.run(globals, out),
        Command::Recall(recall) => recall.run(globals, out),
        Command::Recheck(recheck) => recheck.run(globals, out),
        Command::Erase(erase) => erase.run(globals),
        Command::Backup(backup) => backup.run(globals),
        Command::Restore(restore) => restore.run(globals),
        Command::RotateKey => commands::custody::rotate_key(globals),
        Command::Move(to) => to.run(globals),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "chartgate", &mut script);
            out.write_all(&script).map(|()| true).map_err(Into::into)
        }
    };
    out.flush()?;
    sound
}
