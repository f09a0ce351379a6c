//! Measures the built-in drug table on eICU's orders, and checks it against reference tables.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hint::black_box,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, ensure};
use chartgate_drugs::{Formulary, Ingredient};
use serde::{Deserialize, de::DeserializeOwned};

use crate::eicu;

const RESOLVED_SHARE_MIN: f64 = 0.97;
const SAMPLE_NAMES: usize = 300;
const SAMPLE_SEED: u64 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of the eICU demo
    eicu: PathBuf,
    /// Also check codes, brands and rules against the reference tables in this folder
    #[arg(long)]
    reference: Option<PathBuf>,
    /// Only list what does not resolve in the hospitals that are not set aside
    #[arg(long)]
    unresolved: bool,
}

/// How many rows have each name.
type Names = BTreeMap<String, usize>;

pub fn run(args: Args) -> anyhow::Result<()> {
    let formulary = Formulary::built_in();
    let hospitals: HashMap<_, _> = eicu::stays(&args.eicu)?.into_iter().map(|stay| (stay.id, stay.hospital)).collect();
    let (mut development, mut set_aside) = (Names::new(), Names::new());
    for order in eicu::medications(&args.eicu)? {
        let hospital = hospitals.get(&order.stay).context("an order belongs to no stay")?;
        let names = if hospital.is_multiple_of(3) { &mut set_aside } else { &mut development };
        *names.entry(order.name).or_default() += 1;
    }
    if let Some(folder) = &args.reference {
        check_against(folder, formulary)?;
    }
    if args.unresolved {
        for (name, rows) in development.iter().filter(|(name, _)| !formulary.resolve(name).complete) {
            println!("{rows}\t{name}");
        }
        return Ok(());
    }
    print_sample(&set_aside, formulary);
    print_share("development", &development, formulary);
    let share = print_share("set aside", &set_aside, formulary);
    let unseen = set_aside.into_iter().filter(|(name, _)| !development.contains_key(name)).collect();
    print_share("set aside, spelt as in no other hospital", &unseen, formulary);
    print_speed(&development, formulary);
    ensure!(share >= RESOLVED_SHARE_MIN, "too few orders of the hospitals that were set aside resolve");
    Ok(())
}

/// Every named row counts, even one that is no drug, so the share of drugs is at least this.
fn print_share(label: &str, names: &Names, formulary: &Formulary) -> f64 {
    let resolved: Vec<_> = names.iter().filter(|(name, _)| formulary.resolve(name).complete).collect();
    let (rows, total) = (resolved.iter().map(|(_, rows)| *rows).sum::<usize>(), names.values().sum::<usize>());
    let share = rows as f64 / total as f64;
    println!("{label}: {rows} of {total} rows ({:.2}%), {} of {} names", share * 100.0, resolved.len(), names.len());
    share
}

fn print_sample(names: &Names, formulary: &Formulary) {
    for name in fastrand::Rng::with_seed(SAMPLE_SEED).choose_multiple(names.keys(), SAMPLE_NAMES) {
        let found = formulary.resolve(name);
        let ingredients: Vec<_> = found.ingredients.iter().map(Ingredient::name).collect();
        let notes = [(found.complete, " (unchecked)"), (found.systemic, " (local)")];
        let notes: String = notes.into_iter().filter_map(|(holds, note)| (!holds).then_some(note)).collect();
        println!("{name}\t{}{notes}", ingredients.join(" + "));
    }
}

fn print_speed(names: &Names, formulary: &Formulary) {
    let start = Instant::now();
    let orders = names.iter().flat_map(|(name, &rows)| std::iter::repeat_n(name, rows));
    let count = orders.map(|name| black_box(formulary.resolve(name))).fold(0, |count, _| count + 1);
    println!("{:.2} µs an order", start.elapsed().as_secs_f64() * 1e6 / f64::from(count));
}

#[derive(Deserialize)]
struct Concept {
    rxcui: u32,
    name: String,
}

#[derive(Deserialize)]
struct Brand {
    brand: String,
    ingredient_names: String,
}

#[derive(Deserialize)]
struct RuleMember {
    rule: u32,
    side: String,
    drug: String,
}

fn check_against(folder: &Path, formulary: &Formulary) -> anyhow::Result<()> {
    let names = |text: &str| -> BTreeSet<String> {
        formulary.resolve(text).ingredients.iter().map(|one| one.name().to_owned()).collect()
    };
    let mut faults = Vec::new();

    let concepts: Vec<Concept> = reference(folder, "rxnorm-ingredients.tsv")?;
    let coded: Vec<_> = formulary.ingredients().filter(|one| one.rxcui().is_some()).collect();
    for ingredient in &coded {
        let concept = concepts.iter().find(|concept| Some(concept.rxcui) == ingredient.rxcui());
        if concept.is_none_or(|concept| names(&concept.name) != BTreeSet::from([ingredient.name().to_owned()])) {
            faults.push(format!("{} has another concept's RxCUI", ingredient.name()));
        }
    }

    // A brand may have several formulas; one of them must be ours.
    let mut brands: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for row in reference::<Brand>(folder, "rxnorm-brands.tsv")? {
        if formulary.resolve(&row.brand).complete && formulary.resolve(&row.ingredient_names).complete {
            brands.entry(row.brand).or_default().push(row.ingredient_names);
        }
    }
    for (brand, formulas) in &brands {
        if !formulas.iter().any(|formula| names(formula) == names(brand)) {
            faults.push(format!("{brand} is {formulas:?}, not {:?}", names(brand)));
        }
    }

    let members: Vec<RuleMember> = reference(folder, "onc-high-priority.tsv")?;
    let side = |side| members.iter().filter(move |member| member.side == side && !member.drug.is_empty());
    let mut pairs = 0;
    for object in side("object") {
        for other in side("precipitant").filter(|other| other.rule == object.rule) {
            let rule = format!("onc-{}", object.rule);
            pairs += 1;
            if !formulary.interactions(&object.drug).iter().any(|it| it.rule == rule && it.partner == other.drug) {
                faults.push(format!("{rule} lacks {} with {}", object.drug, other.drug));
            }
        }
    }

    let total = formulary.ingredients().count();
    println!("{total} ingredients; checked {} RxCUIs, {} brands and {pairs} pairs", coded.len(), brands.len());
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn reference<Row: DeserializeOwned>(folder: &Path, name: &str) -> anyhow::Result<Vec<Row>> {
    let path = folder.join(name);
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(&path);
    let rows = reader.and_then(|reader| reader.into_deserialize().collect());
    rows.with_context(|| format!("cannot read {}", path.display()))
}
