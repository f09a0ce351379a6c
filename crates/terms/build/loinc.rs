//! Packs `data/loinc` into the tables of 16-bit columns that `src/loinc/packed.rs` reads in place.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;

use crate::fold::fold;
use crate::{Result, Words, aliases, phrase, records, wording};

/// Filler words that can be dropped from an analyte's name. Others cannot: `fluoride` is also a tube additive, but
/// `Fluoride` needs it.
const HARMLESS: [&str; 9] = ["of", "in", "by", "for", "the", "with", "cell", "cells", "count"];

struct Term<'a> {
    code: &'a str,
    component: &'a str,
    class: &'a str,
    head: &'a str,
    /// The rest of the name, then property, time, system, scale, method and example units.
    kind: [&'a str; 7],
    tier: u16,
}

/// What the built-in table knows.
pub struct Listed<'a> {
    /// Each code's place in `TESTS`.
    pub codes: &'a BTreeMap<String, usize>,
    pub words: &'a Words,
    pub printed: &'a Words,
    /// The tests' English names.
    pub names: &'a [String],
}

pub fn unpack(path: &str) -> Result<String> {
    let mut text = String::new();
    GzDecoder::new(File::open(path)?).read_to_string(&mut text)?;
    Ok(text)
}

/// Each code with its long common name.
pub fn names(release: &str) -> impl Iterator<Item = (&str, &str)> {
    release.lines().filter_map(|line| Some((line.split('\t').next()?, line.split('\t').nth(8)?)))
}

pub fn pack(release: &str, listed: &Listed<'_>, out: &Path) -> Result<()> {
    let terms = release.lines().skip(1).map(Term::read).collect::<Result<Vec<_>>>()?;
    let analytes = analytes(&terms);
    let serum_test = serum_test(&terms, listed);
    let (mut strings, mut kinds) = (Pool::default(), Pool::default());
    let (mut term_rows, mut analyte_rows, mut order) = (Vec::new(), Vec::new(), Vec::new());
    let (mut names, mut whole_names) = (Names::new(listed), Vec::new());
    for (analyte, (analyte_name, members)) in analytes.iter().enumerate() {
        let analyte = u16::try_from(analyte)?;
        let base = members[0].component.split('^').next().unwrap_or_default();
        let is_plain = names.add_analyte(analyte_name, members, analyte);
        analyte_rows.extend([
            u16::try_from(order.len())?,
            serum_test.get(base).copied().unwrap_or(u16::MAX),
            is_plain.into(),
        ]);
        for term in members {
            let number = wording::number(term.code).ok_or(format!("`{}` is no code", term.code))?;
            let (head, kind) = (strings.place(term.head)?, kinds.place(term.kind)?);
            // A name with no property or specimen is already covered by the index of words.
            if !term.kind[0].is_empty() {
                whole_names.push((phrase::hash(&[term.head, term.kind[0]].concat()), u16::try_from(order.len())?));
            }
            order.push((number, u16::try_from(order.len())?, analyte));
            term_rows.extend([(number >> 16) as u16, number as u16, head, kind, analyte, term.tier]);
        }
    }
    order.sort_unstable();
    whole_names.sort_unstable();
    let analyte_of = |code: &str| {
        let at = order.binary_search_by_key(&wording::number(code), |term| Some(term.0));
        at.map(|at| order[at].2).map_err(|_| format!("{code} is not in terms.tsv.gz"))
    };
    for line in unpack("data/loinc/synonyms.tsv.gz")?.lines().skip(1) {
        let [code, _, synonyms] = line.split('\t').collect::<Vec<_>>()[..] else { return Err(line.into()) };
        let analyte = analyte_of(code)?;
        synonyms.split('|').for_each(|synonym| names.add_synonym(synonym, analyte));
    }
    for record in records(Path::new("data/loinc/names.txt"))? {
        let (code, printed) = record.split_once(" = ").ok_or(format!("no ` = ` in `{record}`"))?;
        for name in printed.split([';', '\n']) {
            let hash = names.hash(name).ok_or(format!("{code}: a word of `{name}` is filler"))?;
            names.own.insert((hash, analyte_of(code)?));
        }
    }
    let kind_rows = kinds.items.iter().flatten().map(|text| strings.place(*text)).collect::<Result<Vec<_>>>()?;
    let name_rows = names.index().into_iter().flat_map(|(hash, analyte)| {
        [(hash >> 48) as u16, (hash >> 32) as u16, (hash >> 16) as u16, hash as u16, analyte]
    });

    write_table(out, "terms", term_rows)?;
    write_table(out, "codes", order.iter().map(|term| term.1))?;
    write_table(out, "analytes", analyte_rows)?;
    write_table(out, "kinds", kind_rows)?;
    write_table(out, "names", name_rows)?;
    write_table(out, "whole", whole_names.into_iter().flat_map(|(hash, term)| [(hash >> 16) as u16, term]))?;
    write_strings(out, "strings", strings.items)?;
    write_strings(out, "words", names.words.iter().map(String::as_str))
}

impl<'a> Term<'a> {
    fn read(line: &'a str) -> Result<Self> {
        let [code, component, property, time, system, scale, method, class, name, units, tier] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            return Err(format!("not a term: `{line}`").into());
        };
        let (head, tail) = split(name);
        // A panel's property is sometimes that of its members.
        let property = if class.starts_with("PANEL") { "-" } else { property };
        let kind = [tail, property, time, system, scale, method, units];
        Ok(Self { code, component, class, head, kind, tier: tier.parse().unwrap_or(5) })
    }
}

/// Cuts a long common name where its property, specimen, method or challenge begins.
fn split(name: &str) -> (&str, &str) {
    let end = name.find(" [").unwrap_or_else(|| {
        let end = [" by ", " --", "--"].iter().filter_map(|mark| name.find(mark)).min().unwrap_or(name.len());
        let starts_specimen = |at: &usize| !name[at + 4..].starts_with(char::is_lowercase);
        [" in ", " of "].iter().find_map(|mark| name[..end].rfind(mark).filter(starts_specimen)).unwrap_or(end)
    });
    name.split_at(end)
}

/// The terms of each analyte, in the order of their codes.
fn analytes<'a>(terms: &'a [Term<'a>]) -> Vec<(String, Vec<&'a Term<'a>>)> {
    let mut analytes: Vec<(String, Vec<&Term<'_>>)> = Vec::new();
    let mut places: HashMap<String, Vec<usize>> = HashMap::new();
    for term in terms {
        let analyte_name = wording::analyte_name(term.head, term.kind[0]);
        let alike = places.entry(analyte_name.to_lowercase()).or_default();
        // The newest terms come without their component.
        let is_same = |at: &&usize| term.component.is_empty() || analytes[**at].1[0].component == term.component;
        match alike.iter().find(is_same) {
            Some(&at) => analytes[at].1.push(term),
            None => {
                alike.push(analytes.len());
                analytes.push((analyte_name, vec![term]));
            }
        }
    }
    analytes
}

/// For each component, the listed test that is its concentration in serum.
fn serum_test<'a>(terms: &[Term<'a>], listed: &Listed<'_>) -> HashMap<&'a str, u16> {
    let in_serum = |term: &&Term<'_>| term.kind[1].ends_with("Cnc") && term.kind[3].starts_with("Ser");
    let plain = terms.iter().rev().filter(in_serum).filter(|term| !term.component.is_empty());
    plain.filter_map(|term| Some((term.component, u16::try_from(*listed.codes.get(term.code)?).ok()?))).collect()
}

/// The index of names, and the list of words used to complete truncated ones.
struct Names<'a> {
    meanings: HashMap<&'a str, &'a str>,
    own: BTreeSet<(u64, u16)>,
    synonyms: BTreeSet<(u64, u16)>,
    words: BTreeSet<String>,
}

impl<'a> Names<'a> {
    fn new(listed: &Listed<'a>) -> Self {
        let meanings = listed.words.iter().chain(listed.printed).map(|(word, meaning)| (&**word, &**meaning)).collect();
        let mut names = Self { meanings, own: BTreeSet::new(), synonyms: BTreeSet::new(), words: BTreeSet::new() };
        listed.names.iter().for_each(|name| names.add_words(name));
        names
    }

    /// Indexes an analyte by its name. Returns false if the name's words alone do not identify it.
    fn add_analyte(&mut self, analyte_name: &str, terms: &[&Term<'_>], analyte: u16) -> bool {
        self.add_words(analyte_name);
        // Cell markers differ only in their signs, which the index of words drops.
        let is_result = |term: &&Term<'_>| term.kind[1] != "-" && term.class != "CELLMARK";
        let count = |text: &str| phrase::tokens(text).len();
        let hides_challenge = terms[0]
            .component
            .split_once('^')
            .is_some_and(|(base, _)| analyte_name == terms[0].head && count(analyte_name) <= count(base));
        let is_plain = terms.iter().any(is_result) && !hides_challenge;
        let Some(hash) = self.hash(analyte_name).filter(|_| is_plain) else { return false };
        self.own.insert((hash, analyte));
        for alias in aliases::of(analyte_name, terms[0].class) {
            self.add_synonym(&alias, analyte);
        }
        // Also index the numerator alone, since the unit implies the denominator: `Hemoglobin C, %`, `Citrate, mg/g
        // creatinine`.
        if let Some((top, per)) = analyte_name.split_once('/')
            && analyte_name == terms[0].head
            && (per == "Creatinine" || terms.iter().all(|term| term.kind[1].contains("Fr")))
        {
            self.own.extend(self.hash(top).map(|hash| (hash, analyte)));
        }
        true
    }

    fn add_synonym(&mut self, name: &str, analyte: u16) {
        self.synonyms.extend(self.hash(name).map(|hash| (hash, analyte)));
    }

    fn add_words(&mut self, name: &str) {
        let folded = fold(name);
        let words = folded.split(|letter: char| !letter.is_ascii_alphanumeric());
        self.words.extend(words.filter(|word| word.len() > 2).map(str::to_owned));
    }

    /// `None` if a word of the name reads as a method, a specimen or filler, as in `Hexokinase`.
    fn hash(&self, name: &str) -> Option<u64> {
        let folded = fold(name);
        let mut tokens = phrase::tokens(&folded);
        let words = phrase::meanings(&tokens, |word| self.meanings.get(word).copied());
        tokens.retain(|token| HARMLESS.contains(token));
        let lost = words.iter().filter(|word| word.starts_with('@') && **word != "@relative").count();
        let words = wording::significant(&words);
        (lost <= tokens.len() && !words.is_empty()).then(|| wording::hash(&wording::key(&words)))
    }

    /// The finished index. A synonym is dropped if it is another analyte's own name.
    fn index(&self) -> BTreeSet<(u64, u16)> {
        let is_free = |(hash, _): &&(u64, u16)| self.own.range((*hash, 0)..=(*hash, u16::MAX)).next().is_none();
        self.own.iter().chain(self.synonyms.iter().filter(is_free)).copied().collect()
    }
}

/// Keeps each distinct item once.
struct Pool<T> {
    items: Vec<T>,
    places: HashMap<T, u16>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), places: HashMap::new() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Pool<T> {
    fn place(&mut self, item: T) -> Result<u16> {
        let next = u16::try_from(self.items.len())?;
        Ok(*self.places.entry(item).or_insert_with(|| {
            self.items.push(item);
            next
        }))
    }
}

fn write_table(out: &Path, name: &str, cells: impl IntoIterator<Item = u16>) -> Result<()> {
    let bytes: Vec<u8> = cells.into_iter().flat_map(u16::to_be_bytes).collect();
    Ok(fs::write(out.join(format!("loinc-{name}.bin")), bytes)?)
}

/// The strings end to end, and a table of where each starts.
fn write_strings<'a>(out: &Path, name: &str, strings: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let (mut text, mut starts) = (String::new(), vec![0, 0]);
    for string in strings {
        text += string;
        starts.extend([u16::try_from(text.len() >> 16)?, text.len() as u16]);
    }
    fs::write(out.join(format!("loinc-{name}.txt")), text)?;
    write_table(out, name, starts)
}
