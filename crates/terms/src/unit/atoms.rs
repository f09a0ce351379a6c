//! The words that units are made of, in lower case and without accents.

use super::dimension::Base::{self, *};

/// One word of a unit.
#[derive(Clone, Copy)]
pub struct Atom {
    pub prefix: &'static str,
    pub ucum: &'static str,
    pub base: Base,
    pub scale: f64,
}

pub fn atom(word: &str) -> Option<Atom> {
    let plain = |(ucum, base, scale)| Atom { prefix: "", ucum, base, scale };
    whole(word).or_else(|| metric(word)).map(plain).or_else(|| {
        PREFIXES.iter().find_map(|&(spelling, prefix, factor)| {
            let (ucum, base, scale) = metric(word.strip_prefix(spelling)?)?;
            allowed_prefixes(ucum).contains(prefix).then_some(Atom { prefix, ucum, base, scale: scale * factor })
        })
    })
}

/// The power of ten that a word such as `mill` stands for, before a `/`.
pub fn multiplier(word: &str) -> Option<i32> {
    Some(match word {
        "k" | "th" | "thou" | "thous" | "thsd" | "thousand" | "thousands" | "tsd" | "taus" | "tausend" | "tys"
        | "mii" | "mila" | "mille" | "miles" | "duizend" | "ribu" | "migliaia" | "milhares" | "bin" => 3,
        "lakh" | "lakhs" | "lac" | "lacs" => 5,
        "m" | "mill" | "million" | "millions" | "millionen" | "mio" | "mln" | "milj" | "miljoen" | "milioni"
        | "milioane" | "millones" | "milhoes" | "juta" | "milyon" | "milione" | "millon" => 6,
        "giga" | "gpt" | "mrd" | "mld" | "bil" | "bill" | "billion" => 9,
        "tera" | "tpt" | "tril" | "trillion" => 12,
        _ => return None,
    })
}

/// Words for the things counted, which add nothing to a unit.
pub fn is_counted(word: &str) -> bool {
    matches!(
        word,
        "cells"
            | "cell"
            | "cel"
            | "zellen"
            | "cellules"
            | "celulas"
            | "cellule"
            | "celule"
            | "cellen"
            | "kom"
            | "ery"
            | "leu"
            | "leuko"
            | "leuco"
            | "rbc"
            | "wbc"
            | "wbcs"
            | "elements"
            | "beats"
            | "breaths"
            | "#"
            | "rbcs"
            | "leuc"
            | "leuk"
            | "hem"
            | "erys"
            | "leukos"
            | "leucocitos"
            | "eritrocitos"
            | "hematies"
            | "hemacias"
            | "elementi"
            | "elementos"
    )
}

/// A word that says what the amount is of, and its UCUM annotation.
pub fn basis(word: &str) -> Option<&'static str> {
    Some(match word {
        "cr" | "crt" | "cre" | "crea" | "creat" | "creatinine" | "creatinin" | "creatinina" | "kr" | "krea"
        | "kreat" | "kreatinin" | "kreatyniny" => "creat",
        "hb" | "hgb" => "Hb",
        "feu" => "FEU",
        "ddu" => "DDU",
        "alb" => "alb",
        "h2o" => "H2O",
        "stool" | "stuhl" | "feces" | "faeces" => "stool",
        _ => return None,
    })
}

const PREFIXES: &[(&str, &str, f64)] = &[
    ("m", "m", 1e-3),
    ("u", "u", 1e-6),
    ("d", "d", 1e-1),
    ("n", "n", 1e-9),
    ("p", "p", 1e-12),
    ("f", "f", 1e-15),
    ("k", "k", 1e3),
    ("c", "c", 1e-2),
    ("mc", "u", 1e-6),
    ("mk", "u", 1e-6),
    ("micro", "u", 1e-6),
    ("mikro", "u", 1e-6),
    ("milli", "m", 1e-3),
    ("kilo", "k", 1e3),
    ("deci", "d", 1e-1),
    ("nano", "n", 1e-9),
    ("pico", "p", 1e-12),
    ("femto", "f", 1e-15),
];

/// The prefixes in real use with each unit. Allowing any would turn words such as `du`, `cl` and `pm` into units.
fn allowed_prefixes(ucum: &str) -> &'static str {
    match ucum {
        "g" => "kmunpf",
        "L" => "dmunpf",
        "mol" | "kat" | "eq" => "munpf",
        "m" => "cmu",
        "U" | "[IU]" => "kmu",
        _ => "m",
    }
}

fn metric(word: &str) -> Option<(&'static str, Base, f64)> {
    Some(match word {
        "g" | "gm" | "gms" | "gr" | "gram" | "grams" | "grs" | "gramos" | "gramas" | "grammi" | "gramm" | "grammes" => {
            ("g", Mass, 1.0)
        }
        "l" | "lt" | "ltr" | "liter" | "litre" | "liters" | "litres" => ("L", Volume, 1.0),
        "mol" | "mole" | "moles" | "moli" => ("mol", Moles, 1.0),
        "eq" | "val" => ("eq", Equivalents, 1.0),
        "osm" | "osmol" => ("osm", Osmoles, 1.0),
        "u" | "e" | "unit" | "units" => ("U", Activity, 1.0),
        "iu" | "ui" | "ie" => ("[IU]", Activity, 1.0),
        "kat" => ("kat", Activity, 6e7),
        "m" => ("m", Length, 1.0),
        "s" | "sec" | "secs" | "sek" | "seg" | "second" | "seconds" | "sekunden" | "secondes" | "seconden"
        | "segundos" | "secondi" | "secunde" | "sekund" | "detik" | "saniye" | "giay" => ("s", Time, 1.0),
        _ => return None,
    })
}

fn whole(word: &str) -> Option<(&'static str, Base, f64)> {
    Some(match word {
        "%" | "percent" | "prozent" | "vol%" | "%vol" | "rel%" | "%rel" => ("%", Fraction, 1e-2),
        "‰" | "promille" => ("[ppth]", Fraction, 1e-3),
        "fraction" => ("1", Fraction, 1.0),
        "ratio" => ("{ratio}", One, 1.0),
        "mom" => ("{MoM}", Other("MoM"), 1.0),
        "index" => ("{index}", One, 1.0),
        "inr" => ("{INR}", One, 1.0),
        "logiuml" => ("{Log_IU/mL}", Other("log IU/mL"), 1.0),
        "logcopiesml" => ("{Log_copies/mL}", Other("log copies/mL"), 1.0),
        "coi" => ("{COI}", One, 1.0),
        "titer" | "titre" => ("{titer}", Other("titer"), 1.0),
        "mm3" | "cumm" | "cmm" | "mmc" => ("mm3", Volume, 1e-6),
        "um3" | "cuum" | "umc" => ("um3", Volume, 1e-15),
        "cm3" | "cc" => ("cm3", Volume, 1e-3),
        "m2" | "sqm" | "mq" | "mp" | "qm" => ("m2", Area, 1.0),
        "min" | "mins" | "mn" | "minute" | "minutes" | "minuto" | "minuten" | "dk" | "menit" | "phut" => {
            ("min", Time, 60.0)
        }
        "h" | "hr" | "hrs" | "hour" | "hours" | "std" | "stunde" | "heure" | "heures" | "uur" | "hora" | "horas"
        | "ora" | "ore" | "godz" | "saat" | "jam" | "hod" | "hs" | "stunden" => ("h", Time, 3600.0),
        "d" | "day" | "die" | "tag" | "jour" | "j" | "dag" | "dia" | "zi" | "dobe" | "doba" => ("d", Time, 86400.0),
        "mmhg" | "torr" => ("mm[Hg]", Pressure, 133.322),
        "kpa" => ("kPa", Pressure, 1e3),
        "lb" | "lbs" => ("[lb_av]", Mass, 453.592_37),
        "inch" | "inches" | "[in_i]" => ("[in_i]", Length, 0.0254),
        "°c" | "degc" => ("Cel", Other("Cel"), 1.0),
        "°f" | "degf" => ("[degF]", Other("[degF]"), 1.0),
        "hpf" | "gf" | "campo" | "champ" | "wpw" | "gesichtsfeld" | "gezichtsveld" | "lpb" => {
            ("[HPF]", Other("[HPF]"), 1.0)
        }
        "lpf" | "lpk" => ("[LPF]", Other("[LPF]"), 1.0),
        "copies" | "kopien" | "copias" | "copie" | "copii" | "kopii" | "cop" | "cps" | "cpy" | "kopieen" => {
            ("{copies}", Other("copies"), 1.0)
        }
        "cfu" | "kbe" | "ufc" | "kve" => ("[CFU]", Other("[CFU]"), 1.0),
        "au" | "ua" | "ru" | "arbu" | "arb'u" => ("[arb'U]", Other("[arb'U]"), 1.0),
        "bau" => ("{BAU}", Other("BAU"), 1.0),
        "eu" => ("[EU]", Other("[EU]"), 1.0),
        "gpl" | "gpl'u" => ("[GPL'U]", Other("[GPL'U]"), 1.0),
        "mpl" | "mpl'u" => ("[MPL'U]", Other("[MPL'U]"), 1.0),
        // A small L is often printed for the capital I.
        "mlu" => ("m[IU]", Activity, 1e-3),
        "ulu" => ("u[IU]", Activity, 1e-6),
        "kua" => ("k[IU]", Activity, 1e3),
        _ => return None,
    })
}
