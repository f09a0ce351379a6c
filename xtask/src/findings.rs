//! Writes the reference of findings from their declarations.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chartgate_core::{Effect, codes};

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = "docs/reference/findings.md")]
    page: PathBuf,
    /// Fail if the page is out of date, and write nothing
    #[arg(long)]
    check: bool,
}

const INTRODUCTION: &str = "# Findings

A finding has a stable `code`, an `effect`, a `message` that says what is there instead, and sometimes the `field` that it is
about. The gravest effect decides the verdict. `cargo xtask findings` writes this page from the code.
";

pub fn run(args: Args) -> Result<()> {
    let mut all: Vec<_> = codes::catalogue().collect();
    all.sort_by_key(|code| code.name);
    if let Some(pair) = all.windows(2).find(|pair| pair[0].name == pair[1].name) {
        anyhow::bail!("`{}` is declared twice", pair[0].name);
    }
    let mut page = INTRODUCTION.to_owned();
    for (effect, heading) in [(Effect::Reject, "Reject"), (Effect::Hold, "Hold"), (Effect::Note, "Note")] {
        writeln!(page, "\n## {heading}\n\n| Code | Meaning | What to do |\n|---|---|---|")?;
        for code in all.iter().filter(|code| code.effect == effect) {
            writeln!(
                page,
                "| `{}` | {} | {} |",
                code.name,
                code.meaning.replace('|', "\\|"),
                code.remedy.replace('|', "\\|")
            )?;
        }
    }
    if args.check {
        ensure!(
            std::fs::read_to_string(&args.page)? == page,
            "{} is out of date; run `cargo xtask findings`",
            args.page.display()
        );
        return Ok(());
    }
    Ok(std::fs::write(&args.page, page)?)
}
