//! Imports public FHIR and HL7 examples, and fails if anything is dropped, doubled or changed by an export.

pub mod speed;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(clap::Args)]
pub struct Args {
    /// Folders, each imported into a store of its own
    #[arg(required = true)]
    dirs: Vec<PathBuf>,
    /// The program to judge
    #[arg(long, default_value = "target/release/chartgate")]
    gate: PathBuf,
    /// Keep each patient's FHIR export in this folder
    #[arg(long)]
    exports: Option<PathBuf>,
}

/// What must be the same after an export and an import.
const FIELDS: &str = "kind analyte comparator value unit ref_low ref_high flag collected loinc specimen drug dose \
    route start end condition onset procedure performed substance reaction status episode";

pub fn run(args: Args) -> Result<()> {
    let scratch = TempDir::new()?;
    let exports = args.exports.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(exports)?;
    println!(
        "| Folder | Files | Sent | Admitted | Held | Rejected | Skipped | Errors | Facts |\n|{}",
        "---|".repeat(9)
    );
    for (number, dir) in args.dirs.iter().enumerate() {
        let exported = |patient: usize| exports.join(format!("{number}-{patient}.json"));
        evaluate(dir, &args.gate, exported).with_context(|| dir.display().to_string())?;
    }
    Ok(())
}

fn evaluate(dir: &Path, gate: &Path, exported: impl Fn(usize) -> PathBuf) -> Result<()> {
    let mut files: Vec<PathBuf> = fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|end| ["json", "gz", "hl7"].iter().any(|known| end == *known)));
    files.sort();
    let store = Store::new(gate)?;
    // Most published messages are marked as test data.
    let import = || lines_of(store.command("import").arg("--test-data").args(&files));
    let lines = import()?;
    let mut sent = 0;
    for file in &files {
        let of_file = lines.iter().filter(|line| line["file"].as_str() == file.to_str());
        let answered: BTreeSet<&str> = of_file.filter_map(|line| line["place"].as_str()).collect();
        for place in places(file)? {
            ensure!(answered.contains(&*place), "{}: nothing was said of {place}", file.display());
            sent += 1;
        }
    }
    let admitted = lines.iter().filter(|line| line["verdict"] == "admit");
    let patients: BTreeSet<&str> = admitted.filter_map(|line| line["patient"].as_str()).collect();
    let all_facts = |store: &Store<'_>| patients.iter().map(|patient| store.facts(patient)).collect::<Result<Vec<_>>>();
    let facts = all_facts(&store)?;

    let again = import()?;
    let entries = |lines: &[Value]| lines.iter().filter_map(|line| line["entry"].as_u64()).collect::<BTreeSet<_>>();
    ensure!(entries(&again).is_subset(&entries(&lines)), "a second import made new decisions");
    ensure!(all_facts(&store)? == facts, "a second import changed the facts");

    let copy = Store::new(gate)?;
    for (number, patient) in patients.iter().enumerate() {
        let mut export = store.command("export");
        export.args(["--patient", patient, "--format", "fhir"]).stdout(File::create(exported(number))?);
        ensure!(export.status()?.success(), "{patient} could not be exported");
    }
    lines_of(copy.command("import").arg("--test-data").args((0..patients.len()).map(&exported)))?;
    for ((patient, facts), copied) in patients.iter().zip(&facts).zip(all_facts(&copy)?) {
        let (facts, copied) = (contents(facts), contents(&copied));
        let differing = facts.keys().chain(copied.keys()).find(|fact| facts.get(*fact) != copied.get(*fact));
        ensure!(differing.is_none(), "{patient}: the export and its import differ in {differing:?}");
    }

    let count = |verdict: &str| lines.iter().filter(|line| line["verdict"] == verdict && line["error"] != true).count();
    let counts = ["admit", "hold", "reject", "skip"].map(|verdict| count(verdict).to_string()).join(" | ");
    let errors = lines.iter().filter(|line| line["error"] == true).count();
    let (name, facts) = (dir.file_name().unwrap_or_default().display(), facts.iter().map(Vec::len).sum::<usize>());
    println!("| {name} | {} | {sent} | {counts} | {errors} | {facts} |", files.len());
    Ok(())
}

/// Where each resource or OBX segment of a file is, worked out without the importer.
fn places(file: &Path) -> Result<Vec<String>> {
    let mut text = String::new();
    match file.extension().is_some_and(|end| end == "gz") {
        true => flate2::read::GzDecoder::new(File::open(file)?).read_to_string(&mut text)?,
        false => File::open(file)?.read_to_string(&mut text)?,
    };
    if let Ok(resource) = serde_json::from_str::<Value>(&text) {
        let entries = resource["entry"].as_array().map_or(1, Vec::len);
        return Ok((1..=entries).map(|entry| format!("entry {entry}")).collect());
    }
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\r', '\n']).zip(1..).filter(|(line, _)| line.starts_with('{') || line.starts_with("OBX"));
    Ok(lines.map(|(_, number)| format!("line {number}")).collect())
}

/// How often each statement occurs.
fn contents(facts: &[Value]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for fact in facts {
        let fields: Vec<&Value> = FIELDS.split(' ').map(|field| &fact[field]).collect();
        *counts.entry(json!(fields).to_string()).or_default() += 1;
    }
    counts
}

/// A new store, which goes when this does.
struct Store<'a> {
    gate: &'a Path,
    folder: TempDir,
}

impl<'a> Store<'a> {
    fn new(gate: &'a Path) -> Result<Self> {
        ensure!(gate.is_file(), "{} is missing; build it with `cargo build --release`, or pass --gate", gate.display());
        Ok(Self { gate, folder: TempDir::new()? })
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(self.gate);
        command.arg(name).env_remove("CHARTGATE_DATABASE");
        command.env("CHARTGATE_DATA", self.folder.path().join("data"));
        command.env("CHARTGATE_KEY_FILE", self.folder.path().join("key"));
        command
    }

    fn facts(&self, patient: &str) -> Result<Vec<Value>> {
        lines_of(self.command("facts").args(["--patient", patient]))
    }
}

fn lines_of(command: &mut Command) -> Result<Vec<Value>> {
    let output = command.arg("--json").output()?;
    ensure!(matches!(output.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?)
}
