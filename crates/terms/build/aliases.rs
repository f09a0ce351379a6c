//! The regular ways in which laboratories shorten the name of a LOINC analyte.

pub fn of(analyte: &str, class: &str) -> Vec<String> {
    let is_organism = matches!(class, "ALLERGY" | "MICRO");
    let single = [without_bracket(analyte), with_genus_initial(analyte).filter(|_| is_organism)];
    let several =
        [timed(analyte), by_chain(analyte), allergen_component(analyte), serotype(analyte), ganglioside(analyte)];
    single.into_iter().flatten().chain(several.into_iter().flatten().flatten()).collect()
}

/// `Thyroxine (T4) free` as `Thyroxine free`.
fn without_bracket(analyte: &str) -> Option<String> {
    let (before, _, after) = bracket(analyte)?;
    Some(format!("{before}{after}"))
}

/// `Aspergillus fumigatus` as `A. fumigatus`.
fn with_genus_initial(analyte: &str) -> Option<String> {
    let (genus, rest) = analyte.split_once(' ')?;
    let species = rest.split(' ').next()?;
    let is_latin = genus.len() > 4 && species.len() > 5 && species.bytes().all(|byte| byte.is_ascii_lowercase());
    is_latin.then(|| format!("{} {rest}", &genus[..1]))
}

/// `Insulin 1.5 hours post XXX challenge` as `Insulin, 90 min`. A challenge that has a name must be printed.
fn timed(analyte: &str) -> Option<Vec<String>> {
    let (substance, minutes) = match analyte.strip_suffix(" baseline") {
        Some(substance) => (substance, 0.0),
        None => {
            let (rest, unit) = analyte.strip_suffix(" post XXX challenge")?.rsplit_once(' ')?;
            let (substance, count) = rest.rsplit_once(' ')?;
            let minutes_each = match unit.trim_end_matches('s') {
                "minute" => 1.0,
                "hour" => 60.0,
                _ => return None,
            };
            (substance, count.parse::<f64>().ok()? * minutes_each)
        }
    };
    // `Cortisol, 8 hr` may be the time of day, and `24 hours` a collection.
    if minutes > 300.0 {
        return None;
    }
    let in_minutes = [" minutes", " minute", " mins", " min", "min"].map(|unit| format!("{substance} {minutes}{unit}"));
    let in_hours =
        [" hours", " hour", " hrs", " hr", "hr", "h"].map(|unit| format!("{substance} {}{unit}", minutes / 60.0));
    Some(in_minutes.into_iter().chain(in_hours.into_iter().filter(|_| minutes >= 60.0)).collect())
}

/// `Decenoylcarnitine (C10:1)` as `C10:1, Decenoyl` or `C10:1 acylcarnitine`. A fatty acid's chain may come first too.
fn by_chain(analyte: &str) -> Option<Vec<String>> {
    let (name, chain, "") = bracket(analyte)? else { return None };
    chain.strip_prefix('C').filter(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))?;
    let mut names = vec![format!("{chain} {name}")];
    if let Some(acyl) = name.strip_suffix("carnitine") {
        let short = acyl.replace("Hydroxy", "OH ");
        names.extend([acyl, &short, "carnitine", "acylcarnitine"].map(|word| format!("{chain} {word}")));
        names.push(format!("{acyl} {chain}"));
    }
    Some(names)
}

/// `Peanut recombinant (rAra h) 2 IgE Ab` as `Ara h 2 IgE`, with or without its source.
fn allergen_component(analyte: &str) -> Option<Vec<String>> {
    let (before, printed, after) = bracket(analyte)?;
    let source = before.strip_suffix(" recombinant").or_else(|| before.strip_suffix(" native"))?;
    let plain = printed.strip_prefix(['r', 'n'])?;
    Some(
        [printed, plain]
            .iter()
            .flat_map(|name| [format!("{name}{after}"), format!("{source} {name}{after}")])
            .collect(),
    )
}

/// Pneumococcal serotypes are printed by their Danish numbers. Without a letter, one could be an American number.
fn serotype(analyte: &str) -> Option<Vec<String>> {
    let rest = analyte.strip_prefix("Streptococcus pneumoniae Danish serotype ")?;
    rest.split(' ').next().filter(|number| number.ends_with(char::is_alphabetic))?;
    let genus = ["Streptococcus pneumoniae", "S pneumoniae", "pneumococcal", "pneumo"];
    Some(genus.iter().flat_map(|genus| ["serotype", "type"].map(|kind| format!("{genus} {kind} {rest}"))).collect())
}

/// `Ganglioside GM1 IgG Ab` as `GM1 IgG`.
fn ganglioside(analyte: &str) -> Option<Vec<String>> {
    Some(vec![analyte.strip_prefix("Ganglioside ").filter(|rest| rest.starts_with('G'))?.to_owned()])
}

fn bracket(analyte: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = analyte.split_once(" (")?;
    let (inside, after) = rest.split_once(')')?;
    Some((before, inside, after))
}
