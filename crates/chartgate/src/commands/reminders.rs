//! `chartgate reminders`: preventive care that is due.

use std::io::Write;

use anyhow::{Context, Result};
use chartgate_core::reminders::{Mention, Reminder};
use chartgate_gateway::HELD_COMPARED_MAX;
use jiff::ZonedDateTime;
use jiff::civil::Date;

use crate::output::{self, no_patient, printable};
use crate::store::Globals;

#[derive(clap::Args)]
pub struct Reminders {
    #[arg(long, value_name = "ID")]
    patient: String,
    /// The day to judge by, as YYYY-MM-DD [default: today]
    #[arg(long, value_name = "DATE")]
    on: Option<Date>,
}

impl Reminders {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        let patient = gateway.patients().get(&caller, &self.patient)?.with_context(|| no_patient(&self.patient))?;
        let found = gateway.reads().reminders(
            &caller,
            &patient.id,
            self.on.unwrap_or_else(|| ZonedDateTime::now().date()),
            HELD_COMPARED_MAX,
        )?;
        for reminder in &found.reminders {
            if globals.json { output::write_json_line(out, reminder)? } else { describe(out, reminder)? }
        }
        if !found.age_known {
            eprintln!("The birth date is not known, so the rules that depend on age were left out.");
        } else if found.reminders.is_empty() {
            eprintln!("No rule applies to this patient.");
        }
        if found.more_held {
            eprintln!(
                "Only the first {HELD_COMPARED_MAX} items in the review queue were compared; the rest might change this."
            );
        }
        Ok(true)
    }
}

fn describe(out: &mut impl Write, reminder: &Reminder) -> std::io::Result<()> {
    let due = reminder.due.map_or(String::new(), |due| format!(" (due date {due})"));
    writeln!(out, "{}: {}{due}", reminder.title, output::word(&reminder.state).replace('-', " "))?;
    writeln!(out, "    {} [{}]", reminder.advice, reminder.guideline)?;
    reminder.assumes.iter().try_for_each(|assumes| writeln!(out, "    assumes {assumes}"))?;
    reminder.used.iter().try_for_each(|used| writeln!(out, "    based on {}", named(used)))?;
    reminder.might_change.iter().try_for_each(|doubt| {
        writeln!(out, "    might change with {}: {}", named(doubt), doubt.withheld.unwrap_or_default())
    })
}

fn named(mention: &Mention) -> String {
    let date = mention.date.map_or(String::new(), |date| format!(" of {date}"));
    format!(
        "{}{date} ({} {})",
        printable(&mention.name),
        if mention.held { "review item" } else { "fact" },
        mention.entry
    )
}
