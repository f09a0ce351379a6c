//! Times the import of synthetic FHIR observations, beside Python's `fhir.resources` only parsing them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};

use super::Store;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 1_000_000)]
    observations: usize,
    #[arg(long, default_value_t = 5_000)]
    patients: usize,
    /// Mix the patients at random, where a bulk export keeps each one's results together
    #[arg(long)]
    shuffled: bool,
    /// The program to time
    #[arg(long, default_value = "target/release/chartgate")]
    gate: PathBuf,
    /// A Python that has fhir.resources
    #[arg(long)]
    python: Option<PathBuf>,
    /// How many of the observations Python parses
    #[arg(long, default_value_t = 100_000)]
    python_observations: usize,
    /// Keep the generated files in this folder
    #[arg(long)]
    keep: Option<PathBuf>,
}

/// LOINC code, name, unit and usual range.
const TESTS: [(&str, &str, &str, f64, f64); 8] = [
    ("2345-7", "Glucose", "mg/dL", 70.0, 99.0),
    ("2951-2", "Sodium", "mmol/L", 135.0, 145.0),
    ("2823-3", "Potassium", "mmol/L", 3.5, 5.1),
    ("2160-0", "Creatinine", "mg/dL", 0.6, 1.2),
    ("718-7", "Hemoglobin", "g/dL", 12.0, 16.0),
    ("2093-3", "Total Cholesterol", "mg/dL", 140.0, 200.0),
    ("29463-7", "Body Weight", "kg", 55.0, 95.0),
    ("8867-4", "Heart rate", "/min", 60.0, 100.0),
];

pub fn run(args: Args) -> Result<()> {
    ensure!(args.patients > 0, "--patients must be at least 1");
    let store = Store::new(&args.gate)?;
    let folder = args.keep.as_deref().unwrap_or(store.folder.path());
    fs::create_dir_all(folder)?;
    let (observations, patients) = (folder.join("Observation.ndjson"), folder.join("Patient.ndjson"));
    generate(&args, &observations, &patients)?;

    let started = Instant::now();
    let mut import = store.command("import").args([&observations, &patients]).stdout(Stdio::piped()).spawn()?;
    let mut peak_mb = None;
    while import.try_wait()?.is_none() {
        peak_mb = crate::process::peak_mb(import.id()).or(peak_mb);
        std::thread::sleep(Duration::from_millis(20));
    }
    let (seconds, output) = (started.elapsed().as_secs_f64(), import.wait_with_output()?);
    let account = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success() && account.contains(&format!("{} admitted", args.observations)), "{account}");
    let rate = args.observations as f64 / seconds;
    let memory = peak_mb.map_or("unknown".into(), |peak| format!("{peak:.0} MB"));
    println!(
        "chartgate: {} observations in {seconds:.1} s, {rate:.0} a second; peak memory {memory}",
        args.observations
    );

    if let Some(python) = &args.python {
        let count = args.python_observations.min(args.observations);
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("python/parse_observations.py");
        let output = Command::new(python).arg(script).arg(&observations).arg(count.to_string()).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let peer = count as f64 / String::from_utf8(output.stdout)?.trim().parse::<f64>()?;
        println!(
            "fhir.resources: {peer:.0} a second on the first {count}; chartgate is {:.1} times as fast",
            rate / peer
        );
    }
    Ok(())
}

/// Resources with the elements, and about the size, of Synthea's.
fn generate(args: &Args, observations: &Path, patients: &Path) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut id = move || format!("{:032x}", random.u128(..));
    let ids: Vec<String> = (0..args.patients).map(|_| id()).collect();
    let mut out = BufWriter::new(File::create(patients)?);
    for (number, id) in ids.iter().enumerate() {
        writeln!(
            out,
            r#"{{"resourceType":"Patient","id":"{id}","identifier":[{{"system":"urn:synthetic","value":"{number}"}}],"name":[{{"family":"Synthetic","given":["Ana"]}}],"birthDate":"1950-06-21"}}"#
        )?;
    }
    out.flush()?;
    let mut out = BufWriter::new(File::create(observations)?);
    let (mut random, mut counts) = (fastrand::Rng::with_seed(8), vec![0; args.patients]);
    for number in 0..args.observations {
        let patient =
            if args.shuffled { random.usize(..args.patients) } else { number * args.patients / args.observations };
        let (visit, (code, name, unit, low, high)) =
            (counts[patient] / TESTS.len(), TESTS[counts[patient] % TESTS.len()]);
        counts[patient] += 1;
        let time = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(visit as i64 * 24 + 9);
        let (id, patient, value) = (id(), &ids[patient], low + random.f64() * (high - low));
        writeln!(
            out,
            r#"{{"resourceType":"Observation","id":"{id}","status":"final","category":[{{"coding":[{{"system":"http://terminology.hl7.org/CodeSystem/observation-category","code":"laboratory","display":"laboratory"}}]}}],"code":{{"coding":[{{"system":"http://loinc.org","code":"{code}","display":"{name}"}}],"text":"{name}"}},"subject":{{"reference":"Patient/{patient}"}},"encounter":{{"reference":"Encounter/{patient}-{visit}"}},"effectiveDateTime":"{time}","issued":"{time}","valueQuantity":{{"value":{value:.2},"unit":"{unit}","system":"http://unitsofmeasure.org","code":"{unit}"}}}}"#
        )?;
    }
    // Or writing it back would compete with the import's own syncs.
    Ok(out.into_inner()?.sync_all()?)
}
