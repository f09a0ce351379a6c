//! Compiles `data/` into sorted static tables, so that a process starts with nothing to load.

#[path = "build/aliases.rs"]
mod aliases;
#[path = "src/fold.rs"]
mod fold;
#[allow(dead_code, reason = "units refer to it")]
#[path = "src/forget.rs"]
mod forget;
#[path = "build/loinc.rs"]
mod loinc;
#[path = "src/phrase.rs"]
mod phrase;
#[allow(dead_code, unused_imports, reason = "only dimensions are needed here")]
#[path = "src/unit/mod.rs"]
mod unit;
#[path = "src/loinc/wording.rs"]
mod wording;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Words = BTreeMap<String, String>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=data");
    let words = dictionary("data/words.txt")?;
    let mut source = lookup("WORDS", "&str", words.iter().map(|(word, meaning)| (word, format!("{meaning:?}"))));
    for name in ["FLAGS", "RESULTS", "HEADINGS", "SPECIMENS"] {
        let entries = dictionary(&format!("data/{}.txt", name.to_lowercase()))?;
        source += &lookup(name, "&str", entries.iter().map(|(word, meaning)| (word, format!("{meaning:?}"))));
    }
    let printed = dictionary("data/printed.txt")?;
    source += &lookup("PRINTED", "&str", printed.iter().map(|(word, meaning)| (word, format!("{meaning:?}"))));
    let release = loinc::unpack("data/loinc/terms.tsv.gz")?;
    let Tests { source: tests, codes, names } = tests(&words, &release)?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    loinc::pack(&release, &loinc::Listed { codes: &codes, words: &words, printed: &printed, names: &names }, &out)?;
    Ok(fs::write(out.join("tables.rs"), source + &tests)?)
}

struct Tests {
    source: String,
    codes: BTreeMap<String, usize>,
    /// In English.
    names: Vec<String>,
}

/// A file's lines without comments; an indented line continues the one before it.
fn records(path: &Path) -> Result<Vec<String>> {
    let mut records: Vec<String> = Vec::new();
    for line in fs::read_to_string(path)?.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        match records.last_mut() {
            Some(record) if line.starts_with(' ') => write!(record, "\n{}", line.trim())?,
            _ => records.push(line.to_owned()),
        }
    }
    Ok(records)
}

/// Reads `meaning = spelling, spelling`.
fn dictionary(path: &str) -> Result<Words> {
    let mut words = Words::new();
    let mut clashes = Vec::new();
    for record in records(Path::new(path))? {
        let (meaning, spellings) = record.split_once(" =").ok_or(format!("{path}: no ` =` in `{record}`"))?;
        let own = Some(meaning).filter(|meaning| !meaning.contains('@'));
        for spelling in spellings
            .split([',', '\n'])
            .chain(own)
            .map(|spelling| phrase::entry(&fold::fold(spelling)))
            .filter(|entry| !entry.is_empty())
        {
            if let Some(other) = words.insert(spelling.clone(), meaning.to_owned()).filter(|other| other != meaning) {
                clashes.push(format!("`{spelling}` means both `{other}` and `{meaning}`"));
            }
        }
    }
    if clashes.is_empty() { Ok(words) } else { Err(format!("{path}: {}", clashes.join("; ")).into()) }
}

fn tests(words: &Words, release: &str) -> Result<Tests> {
    let retired = fs::read_to_string("data/loinc/retired.tsv")?;
    let retired = retired.lines().filter_map(|line| line.split_once('\t'));
    let loinc_names: HashMap<&str, &str> = loinc::names(release).chain(retired).collect();
    let paths = fs::read_dir("data/tests")?.map(|entry| Ok(entry?.path())).collect::<Result<BTreeSet<_>>>()?;
    let records = paths.iter().map(|path| records(path)).collect::<Result<Vec<_>>>()?.concat();

    let mut source = String::from("pub static TESTS: &[TestEntry] = &[\n");
    let mut names: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
    let (mut codes, mut english) = (BTreeMap::new(), Vec::new());
    let is_key = |key: &str| records.iter().any(|record| record.split(' ').next() == Some(key));
    for (index, record) in records.iter().enumerate() {
        let (head, synonyms) = record.split_once('\n').unwrap_or((record, ""));
        let [key, name, specimen, measures, limits, facts @ ..] =
            &head.split('|').map(str::trim).collect::<Vec<_>>()[..]
        else {
            return Err(format!("too few fields in `{head}`").into());
        };
        let mut measure_source = String::new();
        for measure in measures.split(',') {
            let mut parts = measure.split_whitespace().peekable();
            let unit = parts.next().filter(|&unit| unit != "-");
            let parse = |unit| unit::Unit::parse(unit).map(|unit| unit.dimension()).ok_or(format!("{key}: `{unit}`?"));
            let dimension = unit.map_or(Ok(unit::Dimension::NONE), parse)?;
            let gives_code = parts.next_if_eq(&"-").is_none();
            write!(
                measure_source,
                "Measure {{ unit: {unit:?}, dimension: {dimension:?}, gives_code: {gives_code}, codes: &["
            )?;
            for code in parts {
                let name = loinc_names.get(code).ok_or(format!("{key}: {code} is not in data/loinc"))?;
                write!(measure_source, "Loinc {{ code: {code:?}, name: {name:?} }},")?;
                if codes.insert(code.to_owned(), index).is_some() {
                    return Err(format!("{code} is given to two tests").into());
                }
            }
            measure_source += "] },";
        }
        let limits = limits
            .split_once("..")
            .map(|(low, high)| Ok::<_, Box<dyn Error>>((low.parse::<f64>()?, high.parse::<f64>()?)));
        let listed = |name: &'static str| facts.iter().filter_map(move |fact| fact.strip_prefix(name));
        let usual_unit = measures.split([' ', ',']).next().unwrap_or_default();
        let usual = listed("usual ").map(|text| usual(text, usual_unit).ok_or(format!("{key}: `usual {text}`?")));
        let usual = usual.collect::<std::result::Result<String, _>>()?;
        let other_units: Vec<&str> = listed("also ").flat_map(str::split_whitespace).collect();
        if let Some(unit) = other_units.iter().find(|unit| unit::Unit::parse(unit).is_none()) {
            return Err(format!("{key}: `{unit}`?").into());
        }
        let [kind_of, near] = ["of ", "near "].map(|fact| Vec::from_iter(listed(fact).flat_map(str::split_whitespace)));
        if let Some(other) = kind_of.iter().chain(&near).find(|other| !is_key(other)) {
            return Err(format!("{key}: there is no test `{other}`").into());
        }
        english.push((*name).to_owned());
        let constant =
            |name: &str| facts.iter().find_map(|fact| fact.strip_prefix(name)).map(str::parse::<f64>).transpose();
        writeln!(
            source,
            "TestEntry {{ key: {key:?}, name: {name:?}, specimen: {specimen:?}, measures: &[{measure_source}], limits: {:?}, \
             usual: &[{usual}], other_units: &{other_units:?}, molar_mass: {:?}, valence: {:?}, per_molar_mass: {:?}, specimen_implied: {}, needs_specimen: {}, \
             kind_of: &{kind_of:?}, near: &{near:?}, is_listed: true }},",
            limits.transpose()?,
            constant("mass ")?,
            constant("valence ")?,
            constant("per ")?,
            facts.contains(&"implied"),
            facts.contains(&"stated"),
        )?;
        let endings: String = listed("with ").flat_map(str::split_whitespace).map(|word| format!("[{word}]")).collect();
        let synonyms = synonyms.split([';', '\n']).chain([*name]).filter(|synonym| !synonym.is_empty());
        for synonym in synonyms.flat_map(|synonym| spellings(&format!("{synonym}{endings}"))) {
            let folded = fold::fold(&synonym);
            let mut words = phrase::translate(&phrase::tokens(&folded), |word| words.get(word).map(String::as_str));
            let expected = ["@relative", "@absolute", "@blood", "@plasma", specimen];
            if let Some(mark) = words.iter().find(|word| word.starts_with('@') && !expected.contains(word)) {
                return Err(format!("{key}: `{synonym}` reads as {mark}").into());
            }
            words.retain(|word| !word.starts_with('@'));
            if !words.is_empty() {
                let needs_unit = synonym.contains('?').then_some(usize::from(phrase::NEEDS_UNIT));
                names.entry(phrase::key(&words)).or_default().extend(needs_unit.into_iter().chain([index]));
            }
        }
    }
    source += "];\n";
    source +=
        &lookup("NAMES", "&[u16]", names.iter().map(|(name, tests)| (name, format!("&{:?}", Vec::from_iter(tests)))));
    source += &lookup("CODES", "u16", codes.iter().map(|(code, test)| (code, test.to_string())));
    Ok(Tests { source, codes, names: english })
}

/// Reads `20..110 to 50..200`, which is in the test's usual unit unless another follows.
fn usual(text: &str, usual_unit: &str) -> Option<String> {
    let span = |text: &str| {
        let (least, most) = text.split_once("..")?;
        Some((least.parse::<f64>().ok()?, most.parse::<f64>().ok()?)).filter(|(least, most)| least <= most)
    };
    let (low, high, unit) = match text.split(' ').collect::<Vec<_>>()[..] {
        [low, "to", high] => (span(low)?, span(high)?, usual_unit),
        [low, "to", high, unit] => (span(low)?, span(high)?, unit),
        _ => return None,
    };
    let unit = Some(unit).filter(|&unit| unit != "-");
    unit.is_none_or(|unit| unit::Unit::parse(unit).is_some())
        .then(|| format!("UsualRange {{ low: {low:?}, high: {high:?}, unit: {unit:?} }},"))
}

/// The name with and without each word in square brackets.
fn spellings(synonym: &str) -> Vec<String> {
    let Some((before, (optional, after))) = synonym.split_once('[').and_then(|(a, b)| Some((a, b.split_once(']')?)))
    else {
        return vec![synonym.to_owned()];
    };
    spellings(after)
        .iter()
        .flat_map(|rest| [format!("{before} {rest}"), format!("{before} {optional} {rest}")])
        .collect()
}

fn lookup<'a>(name: &str, kind: &str, items: impl Iterator<Item = (&'a String, String)>) -> String {
    let mut items: Vec<_> = items.map(|(key, value)| (phrase::hash(key), key, value)).collect();
    items.sort();
    let hashes: Vec<_> = items.iter().map(|item| item.0).collect();
    let entries: String = items.iter().map(|(_, key, value)| format!("({key:?}, {value}),\n")).collect();
    format!("pub static {name}: Lookup<{kind}> = Lookup {{ hashes: &{hashes:?}, entries: &[{entries}] }};\n")
}
