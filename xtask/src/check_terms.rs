//! Checks the built-in test table against published LOINC extracts.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chartgate_terms::{Base, Conversion, Dimension, Name, Specimen, Test, Unit, by_loinc};
use flate2::read::GzDecoder;

/// Sources round their molar masses and factors, some to two digits.
const MASS_TOLERANCE: f64 = 0.005;
const FACTOR_TOLERANCE: f64 = 0.03;

/// Laboratories weigh these as phosphorus or as the acid; the source weighs the ion.
const WEIGHED_OTHERWISE: [&str; 3] = ["Phosphate", "Lactate", "Valproate"];

/// LOINC's name for the mean platelet volume is `Platelet`, and it has no word for a pregnancy test.
const NAMED_OTHERWISE: [&str; 2] = ["32623-1", "2112-1"];

/// Factors that the source has upside down, for other units, or (the first) for another compound.
const WRONG_IN_SOURCE: [&str; 10] = [
    "0.385",
    "0.362",
    "27.5862069",
    "0.0113",
    "12.87166946",
    "64.94",
    "0.02585984",
    "133.4757074",
    "0.777",
    "3.46740638",
];

#[derive(clap::Args)]
pub struct Args {
    /// A folder with loinc-top2000.tsv, ciel-tests.tsv, molar-masses.tsv and loinc-conversions.tsv
    folder: PathBuf,
    /// A folder with loinc.tsv.gz and loinc-cellmark-spec.tsv.gz [default: `loinc` beside the first]
    #[arg(long)]
    loinc: Option<PathBuf>,
}

pub fn run(Args { folder, loinc }: Args) -> Result<()> {
    let loinc = loinc.unwrap_or_else(|| folder.join("../loinc"));
    // The extracts are of different releases, so a code may have more than one published name.
    let mut names = BTreeSet::from_iter(rows(&folder.join("ciel-tests.tsv"), ["loinc", "loinc_name"])?);
    for path in [folder.join("loinc-top2000.tsv"), loinc.join("loinc.tsv.gz"), loinc.join("loinc-cellmark-spec.tsv.gz")]
    {
        names.extend(rows(&path, ["LOINC_NUM", "LONG_COMMON_NAME"])?);
    }
    let masses = pairs(&folder.join("molar-masses.tsv"), ["name", "g_per_mol"])?;

    let mut faults = BTreeSet::new();
    let (mut codes, mut weighed, mut with_mass) = (0, BTreeSet::new(), BTreeSet::new());
    for test in Test::all() {
        with_mass.extend(test.molar_mass().map(|_| test.key()));
        let Some(loinc) = test.loinc() else { continue };
        codes += 1;
        let component =
            loinc.name.split([' ', '.']).take_while(|word| !word.starts_with('[')).collect::<Vec<_>>().join(" ");
        let published = masses
            .get(&component)
            .filter(|_| !WEIGHED_OTHERWISE.contains(&component.as_str()))
            .and_then(|mass| mass.parse::<f64>().ok());
        let mass = test.molar_mass().zip(published);
        weighed.extend(mass.map(|_| test.key()));
        let named = Name::parse(loinc.name);
        let checks = [
            (names.contains(&[loinc.code, loinc.name].map(str::to_owned)), "name"),
            (test.dimension().is_some_and(|dimension| has_property(loinc.name, dimension)), "property"),
            (has_specimen(loinc.name, test.specimen()), "specimen"),
            (
                !named.is_known() || NAMED_OTHERWISE.contains(&loinc.code) || named.keys().any(|key| key == test.key()),
                "component",
            ),
            (mass.is_none_or(|(ours, theirs)| (ours / theirs - 1.0).abs() < MASS_TOLERANCE), "molar mass"),
        ];
        let failed = checks.into_iter().filter(|check| !check.0);
        faults.extend(failed.map(|(_, what)| format!("{}: the {what} of {} ({})", test.key(), loinc.code, loinc.name)));
    }

    let mut factors = 0;
    for [from, from_unit, to, to_unit, factor] in
        rows(&folder.join("loinc-conversions.tsv"), ["from_loinc", "from_unit", "to_loinc", "to_unit", "factor"])?
    {
        let ours = || {
            let test = by_loinc(&from).filter(|test| by_loinc(&to).is_some_and(|other| other.key() == test.key()))?;
            Some(Conversion::between(&Unit::parse(&from_unit)?, &Unit::parse(&to_unit)?, Some(&test))?.apply(1.0))
        };
        let Some(ours) = ours() else { continue };
        let agrees = (ours / factor.parse::<f64>()? - 1.0).abs() <= FACTOR_TOLERANCE;
        factors += usize::from(agrees);
        if !agrees && !WRONG_IN_SOURCE.contains(&factor.as_str()) {
            faults.insert(format!("{from} {from_unit} to {to} {to_unit}: {ours}, against {factor}"));
        }
    }

    faults.iter().for_each(|fault| println!("{fault}"));
    let tests = Test::all().map(|test| test.key()).collect::<BTreeSet<_>>().len();
    println!(
        "{tests} tests, {codes} codes, {} of {} molar masses and {factors} factors checked",
        weighed.len(),
        with_mass.len()
    );
    ensure!(faults.is_empty(), "{} entries differ from their sources", faults.len());
    Ok(())
}

/// A long common name gives its property in square brackets, except for times, fractions and plain numbers.
fn has_property(name: &str, dimension: Dimension) -> bool {
    use Base::*;
    let Dimension(top, per, _) = dimension;
    let property = name.split_once('[').and_then(|(_, rest)| rest.split_once(']')).map_or("", |(property, _)| property);
    match property.to_lowercase().as_str() {
        "mass/volume" | "entitic mass/volume" => (top, per) == (Mass, Volume),
        "moles/volume" | "entitic moles/volume" => (top, per) == (Moles, Volume) || (top, per) == (Moles, Mass),
        "#/volume" => matches!((top, per), (One | Other(_), Volume)),
        "#/area" => matches!((top, per), (One, Other(_))),
        "units/volume" => matches!((top, per), (Activity | Other(_), Volume)),
        "enzymatic activity/volume" => matches!((top, per), (Activity | Mass, Volume)),
        "enzymatic activity/mass" => (top, per) == (Activity, Mass),
        "mass/time" => (top, per) == (Mass, Time),
        "moles/time" => (top, per) == (Moles, Time),
        "entitic mass" => (top, per) == (Mass, One),
        "sedimentation rate" => (top, per) == (Length, Time),
        "entitic volume" | "entitic mean volume" => (top, per) == (Volume, One),
        "partial pressure" => top == Pressure,
        "mass/mass" => (top, per) == (Mass, Mass),
        "presence" | "type" => dimension == Dimension::NONE,
        "titer" => top == Other("titer"),
        "distwidth" | "volume fraction" | "mass fraction" | "molar fraction" => top == Fraction,
        "ratio" | "# ratio" | "mass ratio" | "molar ratio" | "enzymatic activity ratio" => {
            matches!((top, per), (One | Fraction, One) | (Mass, Mass | Moles | Area) | (Moles, Moles))
        }
        "" => per != Volume || name.contains("Base excess") || name.contains("Anion gap"),
        _ => name.starts_with("Glomerular filtration rate") && (top, per) == (Volume, Time),
    }
}

fn has_specimen(name: &str, specimen: Option<Specimen>) -> bool {
    // A clearance is worked out from blood and urine together.
    name.contains("clearance")
        || Specimen::parse(name).zip(specimen).is_none_or(|(named, ours)| named.agrees_with(ours))
}

fn pairs(path: &Path, columns: [&str; 2]) -> Result<HashMap<String, String>> {
    Ok(rows(path, columns)?.into_iter().map(<(_, _)>::from).collect())
}

pub fn rows<const N: usize>(path: &Path, columns: [&str; N]) -> Result<Vec<[String; N]>> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let is_packed = path.extension().is_some_and(|extension| extension == "gz");
    let file: Box<dyn Read> = if is_packed { Box::new(GzDecoder::new(file)) } else { Box::new(file) };
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_reader(file);
    let records = table.deserialize::<HashMap<String, String>>().map(|record| {
        let mut record = record?;
        ensure!(
            columns.iter().all(|column| record.contains_key(*column)),
            "{} lacks one of {columns:?}",
            path.display()
        );
        Ok(columns.map(|column| record.remove(column).unwrap_or_default()))
    });
    records.collect()
}
