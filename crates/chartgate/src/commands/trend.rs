//! `chartgate trend`: one test over time.

use std::io::Write;

use anyhow::{Result, ensure};
use chartgate_core::{Claim, Kind, Purpose};

use crate::output::{self, Table};
use crate::store::Globals;

const BAR_WIDTH: f64 = 24.0;

#[derive(clap::Args)]
pub struct Trend {
    /// A test's name in any known language, or its LOINC code
    test: String,
    #[arg(long, value_name = "ID")]
    patient: String,
    /// Convert to this unit [default: the latest that is understood]
    #[arg(long)]
    unit: Option<String>,
}

impl Trend {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        let trends = gateway.reads().trends(&caller, &self.patient, &self.test, self.unit.as_deref(), usize::MAX)?;
        ensure!(
            !trends.is_empty(),
            "there is no result for that test; `chartgate facts --patient {}` lists what there is",
            output::quoted(&self.patient)
        );
        for trend in &trends {
            if globals.json {
                output::write_json_line(out, trend)?;
            } else {
                print(trend, out)?;
            }
        }
        if !globals.json {
            let all = gateway.reads().series(&caller, &self.patient, Kind::Lab, Purpose::Display, 1)?;
            let (shown, others): (Vec<_>, Vec<_>) =
                all.iter().partition(|series| trends.iter().any(|trend| trend.series == series.key));
            let similar =
                Vec::from_iter(others.into_iter().filter(|other| shown.iter().any(|own| own.resembles(other))));
            if !similar.is_empty() {
                let names = Vec::from_iter(similar.iter().map(|other| other.name())).join("; ");
                writeln!(out, "Under similar names, and not shown: {}.", output::printable(&names))?;
            }
            if similar.iter().any(|other| other.test().is_none()) {
                writeln!(out, "`chartgate map add` joins a name that is not recognised to its test.")?;
            }
        }
        Ok(true)
    }
}

fn print(trend: &chartgate_gateway::Trend, out: &mut impl Write) -> Result<()> {
    let unit = trend.unit.as_ref().map_or(String::new(), |unit| format!(", in {unit}"));
    writeln!(out, "{}\n", output::printable(&format!("{}{unit}", trend.name)))?;
    let number = |value: &Option<String>| value.as_deref().and_then(|value| value.parse::<f64>().ok());
    let greatest = trend.points.iter().filter_map(|point| number(&point.value)).fold(f64::MIN_POSITIVE, f64::max);
    let mut table = Table::new(&["Date", "Value", "", "Range", "Flag", "As recorded", "Fact"]);
    for point in &trend.points {
        let (content, id) = (point.printed.fact.content(), point.printed.fact.id().to_string());
        let Some(printed) = content.lab() else { continue };
        let value = point.value.clone().unwrap_or_default();
        let converted =
            Claim { value, ref_low: point.ref_low.clone(), ref_high: point.ref_high.clone(), ..printed.clone() };
        let bar = "▪".repeat(number(&point.value).map_or(0, |value| (value / greatest * BAR_WIDTH).ceil() as usize));
        let shown = if point.value.is_some() { output::value(&converted) } else { String::new() };
        let flag = output::flag(printed);
        let conflicts: Vec<_> = point.printed.conflicts.iter().map(output::conflict).collect();
        table.push(
            &[
                &output::date(point.printed.fact.primary()).unwrap_or_default(),
                &shown,
                &bar,
                &output::range(&converted),
                &flag,
                &content.to_string(),
                &id,
            ],
            &conflicts,
        );
    }
    table.write(out)?;
    if trend.left_out > 0 {
        writeln!(out, "\nLeft out for want of a date or a confirmation: {}.", output::count(trend.left_out, "result"))?;
        trend.withheld.iter().try_for_each(|one| writeln!(out, "    {}", output::printable(&one.to_string())))?;
    }
    let unconverted = trend.unconverted().count();
    if unconverted > 0 {
        writeln!(
            out,
            "\nShown only as printed, in a unit that does not convert: {}.",
            output::count(unconverted, "result")
        )?;
    }
    Ok(writeln!(out)?)
}
