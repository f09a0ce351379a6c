//! `chartgate facts`: a patient's current facts.

use std::io::{Write, stderr};

use anyhow::{Result, ensure};
use chartgate_core::{FactView, Purpose};
use chartgate_gateway::FactQuery;
use chartgate_terms::Specimen;

use crate::output::{self, Table};
use crate::store::Globals;

#[derive(clap::Args)]
pub struct Facts {
    #[arg(long, value_name = "ID")]
    patient: String,
    /// Only facts admitted for this: display, export, context, trend or care
    #[arg(long, value_name = "P", default_value = "display")]
    purpose: Purpose,
}

impl Facts {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        let mut query = FactQuery { limit: 10 * FactQuery::PAGE, ..FactQuery::new(self.purpose) };
        let (mut facts, mut withheld) = (Vec::new(), Vec::new());
        loop {
            let page = gateway.reads().facts(&caller, &self.patient, &query)?;
            ensure!(page.known, "{}", output::no_patient(&self.patient));
            if globals.json {
                page.facts.iter().try_for_each(|fact| output::write_json_line(out, fact))?;
            } else {
                facts.extend(page.facts);
            }
            withheld.extend(page.withheld);
            query.cursor = page.next;
            if query.cursor.is_none() {
                break;
            }
        }
        if !globals.json {
            facts.sort_by_cached_key(|view| {
                (view.fact.write().kind(), view.fact.primary().when().map(|when| std::cmp::Reverse(when.earliest())))
            });
            table(&facts).write(out)?;
            writeln!(out, "\n{} for {}.", output::count(facts.len(), "fact"), self.purpose.as_str())?;
            out.flush()?;
        }
        for left_out in withheld {
            writeln!(
                stderr(),
                "Withheld: fact {}, {}, because {}.",
                left_out.fact,
                output::printable(&left_out.name),
                left_out.reason
            )?;
        }
        Ok(true)
    }
}

pub fn table(facts: &[FactView]) -> Table {
    let mut table = Table::new(&["Fact", "Date", "Kind", "Name", "Value", "Range", "Flag", "Status", "From"]);
    for view in facts {
        let (support, content) = (view.fact.primary(), view.fact.content());
        let date = match (output::date(support), support.page.as_ref().and_then(|page| page.dated_by)) {
            (Some(date), Some(source)) => format!("{date} ({})", output::word(&source)),
            (date, _) => date.unwrap_or_else(|| "no date".into()),
        };
        let from = match support.document() {
            Some(document) if support.is_unconfirmed_scan() => format!("{document} (OCR)"),
            Some(document) if support.basis == chartgate_core::Basis::Document => document.to_string(),
            _ => format!("{} ({})", support.source, output::word(&support.basis)),
        };
        let is_blood = |specimen: &&str| Specimen::parse(specimen).is_some_and(Specimen::is_blood);
        let specimen = content.lab().and_then(|claim| claim.specimen.as_deref()).filter(|it| !is_blood(it));
        let conflicts: Vec<_> = view.conflicts.iter().map(output::conflict).chain(support.unchecked()).collect();
        let cells: [&str; _] = [
            &view.fact.id().to_string(),
            &date,
            content.kind().as_str(),
            &specimen.map_or_else(|| support.label(), |specimen| format!("{}, {specimen}", support.label())),
            &content.detail(),
            &content.lab().map(output::range).unwrap_or_default(),
            &content.lab().map(output::flag).unwrap_or_default(),
            support.write.status().as_str(),
            &from,
        ];
        table.push(&cells, &conflicts);
    }
    table
}
