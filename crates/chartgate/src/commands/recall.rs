//! `chartgate recall` and `chartgate erase`: taking things out of the record.

use std::io::Write;

use anyhow::{Result, ensure};
use chartgate_core::{Caller, DocumentId, When};
use chartgate_gateway::{Gateway, RecallCounts, RecallOutcome};
use jiff::Timestamp;

use crate::output::{self, Table};
use crate::store::{Globals, confirmed};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct Recall {
    /// A source. Its credentials stop working too
    #[arg(long, group = "what", value_name = "NAME")]
    source: Option<String>,
    /// Only what the source sent from this date or time (UTC unless it has an offset)
    #[arg(long, requires = "source", value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,
    /// A document, such as one that was filed under the wrong patient
    #[arg(long, group = "what")]
    document: Option<DocumentId>,
    /// A model, or a version of the reader, as `why` shows it
    #[arg(long, group = "what", value_name = "NAME")]
    extractor: Option<String>,
    /// Only within this tenant
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// Do it, without showing a preview first
    #[arg(long)]
    yes: bool,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct Erase {
    #[arg(long, group = "what", value_name = "ID")]
    patient: Option<String>,
    /// One document, and what rests only on it
    #[arg(long, group = "what")]
    document: Option<DocumentId>,
    /// Do it, without asking
    #[arg(long)]
    yes: bool,
}

impl Recall {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, Caller { namespace: self.namespace.clone(), ..globals.operator() });
        let recall = match (self.source.clone(), self.document) {
            (Some(name), _) => chartgate_gateway::Recall::Source { name, since: self.since },
            (_, Some(document)) => chartgate_gateway::Recall::Document(document),
            _ => chartgate_gateway::Recall::Extractor(self.extractor.clone().unwrap_or_default()),
        };
        if !self.yes {
            print(&gateway.removals().recall(&caller, &recall, false)?, "This would withdraw", globals.json, out)?;
            out.flush()?;
            if !confirmed("Recall it?")? {
                eprintln!("Nothing was changed. Run it again with --yes to do it.");
                return Ok(true);
            }
        }
        print(&gateway.removals().recall(&caller, &recall, true)?, "Withdrew", globals.json, out)?;
        Ok(true)
    }
}

impl Erase {
    pub fn run(&self, globals: &Globals) -> Result<bool> {
        match self.document {
            Some(document) => self.erase_document(globals, document),
            None => self.erase_patient(globals, self.patient.as_deref().unwrap_or_default()),
        }
    }

    fn erase_document(&self, globals: &Globals, id: DocumentId) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        let view = gateway.documents().get(&caller, id)?;
        let question = format!(
            "Erase {id} of {}, with what rests only on it? It cannot be undone.",
            output::quoted(&view.patient)
        );
        ensure!(self.yes || confirmed(&question)?, "nothing was erased; run it again with --yes to do it");
        gateway.removals().erase_document(&caller, id, Some(view.version))?;
        eprintln!("{id} is erased. Backups and exports made before now still hold it.");
        tell_of_deletions(&gateway).map(|()| true)
    }

    fn erase_patient(&self, globals: &Globals, id: &str) -> Result<bool> {
        let gateway = globals.open()?;
        let known =
            gateway.patients().get(&globals.operator(), id)?.map(|known| known.details.identifiers).unwrap_or_default();
        let others: Vec<_> = known.iter().filter(|other| *other != id).map(|other| output::quoted(other)).collect();
        let also = if others.is_empty() { String::new() } else { format!(" (also {})", others.join(", ")) };
        let patient = output::quoted(id) + &also;
        let question = format!("Erase {patient}, with every document and fact? It cannot be undone.");
        ensure!(self.yes || confirmed(&question)?, "nothing was erased; run it again with --yes to do it");
        gateway.removals().erase_patient(&globals.operator(), id)?;
        eprintln!("{patient} is erased. Backups and exports made before now still hold their data.");
        tell_of_deletions(&gateway).map(|()| true)
    }
}

fn tell_of_deletions(gateway: &Gateway) -> Result<()> {
    let status = gateway.outbox().status(&Caller::operator())?;
    let resources = output::count(usize::try_from(status.deletions)?, "forwarded resource");
    match status.upstream {
        _ if status.deletions == 0 => {}
        Some(url) => eprintln!("`chartgate serve` has {resources} to delete at {}.", output::printable(&url)),
        None => eprintln!("Forwarding is off, so {resources} will be deleted only once it is on again."),
    }
    Ok(())
}

fn print(recalled: &RecallOutcome, verb: &str, json: bool, out: &mut impl Write) -> Result<()> {
    if json {
        return Ok(recalled.facts.iter().try_for_each(|fact| output::write_json_line(out, fact))?);
    }
    let mut table = Table::new(&["Effect", "Patient", "Fact", "What", "Date"]);
    for one in &recalled.facts {
        table.push(
            &[
                &output::word(&one.effect),
                &one.patient,
                &one.fact.to_string(),
                &one.content.to_string(),
                one.content.date().unwrap_or_default(),
            ],
            &[],
        );
    }
    if !table.is_empty() {
        table.write(out)?;
        writeln!(out)?;
    }
    let RecallCounts { withdrawn, derived, stays, closed, .. } = recalled.counts;
    let held =
        if closed > 0 { format!(" That closes {}.", output::count(closed, "held write")) } else { String::new() };
    Ok(writeln!(
        out,
        "{verb} {} into the review queue, with {} and {}. {} other support.{held}",
        output::count(withdrawn + derived, "fact"),
        output::count(recalled.documents.len(), "document"),
        output::count(recalled.credentials, "credential"),
        match stays {
            0 => "None has".to_owned(),
            staying => format!("{staying} stayed, having"),
        },
    )?)
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    When::parse(text)
        .and_then(|when| Timestamp::from_second(when.earliest()).ok())
        .ok_or("a time looks like 2024-03-01 or 2024-03-01T08:00Z")
}
