//! Prints the layouts in xtask/layouts with the tools that they were written for.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write each report and its NAME.rows.tsv
    dir: PathBuf,
    /// The sources and labels
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/layouts"))]
    sources: PathBuf,
    /// The Chromium or Chrome program
    #[arg(long, env = "CHROMIUM", default_value = "chromium")]
    chromium: PathBuf,
    /// The LibreOffice program
    #[arg(long, env = "SOFFICE", default_value = "soffice")]
    soffice: PathBuf,
}

const CHROMIUM_FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pdf-header-footer",
];

pub fn run(args: Args) -> Result<()> {
    fs::create_dir_all(&args.dir).with_context(|| format!("cannot create {}", args.dir.display()))?;
    let dir = path::absolute(&args.dir)?;
    // Fresh profiles keep the user's open browser and office windows out of it.
    let profiles = tempfile::tempdir()?;
    let mut reports = 0;
    for entry in fs::read_dir(&args.sources).with_context(|| format!("cannot list {}", args.sources.display()))? {
        let entry = entry?;
        let (source, target) = (path::absolute(entry.path())?, dir.join(entry.file_name()));
        let pdf = target.with_extension("pdf");
        let extension = source.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        match extension {
            "html" => print(chromium(&args.chromium, profiles.path(), &pdf).arg(&source), &pdf)?,
            "fodt" | "fods" | "rtf" => print(soffice(&args.soffice, profiles.path(), &dir).arg(&source), &pdf)?,
            "txt" | "md" | "tsv" => fs::write(target, fs::read(&source)?)?,
            _ => bail!("{} is not a layout or a label file", source.display()),
        }
        reports += usize::from(extension != "tsv");
    }
    println!("{reports} reports in {}", args.dir.display());
    Ok(())
}

fn chromium(program: &Path, profiles: &Path, pdf: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(CHROMIUM_FLAGS).arg(format!("--user-data-dir={}", profiles.join("chromium").display()));
    command.arg(format!("--print-to-pdf={}", pdf.display()));
    // Chromium does not start as root with its sandbox on. A folder that we made tells who we are.
    #[cfg(unix)]
    if fs::metadata(profiles).is_ok_and(|folder| std::os::unix::fs::MetadataExt::uid(&folder) == 0) {
        command.arg("--no-sandbox");
    }
    command
}

fn soffice(program: &Path, profiles: &Path, dir: &Path) -> Command {
    let profile = profiles.join("office").display().to_string().replace('\\', "/").replace(' ', "%20");
    let mut command = Command::new(program);
    command.arg(format!("-env:UserInstallation=file:///{}", profile.trim_start_matches('/')));
    command.args(["--headless", "--convert-to", "pdf", "--outdir"]).arg(dir);
    command
}

fn print(command: &mut Command, pdf: &Path) -> Result<()> {
    // Both programs can fail with status 0, so the new file is the proof.
    if pdf.exists() {
        fs::remove_file(pdf)?;
    }
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}; install it or see --help"))?;
    ensure!(pdf.exists(), "{program} did not write {}: {}", pdf.display(), String::from_utf8_lossy(&output.stderr));
    Ok(())
}
