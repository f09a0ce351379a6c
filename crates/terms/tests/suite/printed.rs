use chartgate_terms::{Stated, by_loinc, identify, is_test_name, resolve};

/// A series key, a LOINC code or `-` for no test; a unit; then names.
pub const PRINTED: &str = "\
sodium|mmol/L|Serum sodium level|Sodium substance concentration in serum|Sodium Lvl|Sodium, S|Sodium, Ser/Pla
urine-sodium|mmol/L|Sodium, Random, U|Sodium, Urn (mmol/L)|Sodium, 24 hour urine
hba1c|mmol/mol|Haemoglobin A1c level - IFCC standardised
egfr|mL/min/1.73m2|eGFR using creatinine (CKD-EPI) per 1.73 square metres|GFR calculated abbreviated MDRD|eGFR If NonAfricn Am
egfr-black|mL/min/1.73m2|eGFR If Africn Am|eGFR African American
tsh|mIU/L|TSH w/reflex to FT4|TSH with reflex free T4|TSH Rfx on Abnormal to Free T4
-|ng/dL|TSH w/reflex to FT4
testosterone|ng/dL|Testosterone, Total, LC/MS/MS, Adult Female
testosterone-bioavailable|ng/dL|Testosterone, Bioavail
phenobarbital|ug/mL|Phenobarb
ast|U/L|Aspartate Aminotrans|Aspartate Aminotransferase (AST), S
glucose-average|mg/dL|Estimatd Average Glucose
calcium|mg/dL|Calcium for PTH
-|mg/dL|Creatin|Cholesterol for donor|Calcium (zorbic)|Glucose, maternal|Bilirubin, neonatal
6948-4|ug/mL|Lamotrigine|Lamictal level|Lamotrigine (Lamictal), S|Lamotrigin
-|ug/mL|Lamotrigone|Lamo|Lamotrigine metabolite|Lamotrigine, zorbic fluid
-|U/L|Lamotrigine
20636-7|umol/L|Alanine, plasma
4090-7|mg/L|Vancomycin, Peak
2344-0|mg/dL|Glucose, Body Fluid|Glucose Fld
11031-2|%|Lymphocytes, fluid
-|%|RBC|Lymphocytes absolute, fluid
6206-7|kU/L|Peanut IgE|Allergen, Food, Peanut|F013-IgE Peanut|Peanut (f13) IgE
6158-0|kU/L|Latex IgE|Allergen, Latex
-|kU/L|f13 IgE|Zorbic IgE|Peanut
-|U/mL|IgG|CT IgG
hcv-rna|IU/mL|HCV Quant by NAAT (IU/mL)
-|ng/mL|Morphine|FER|Fe|P|Cr
thyroglobulin|ng/mL|Tg
triglycerides|mg/dL|TG
granulocytes|10^3/uL|GR#
erythrocytes|10^6/uL|GR
iron|ug/dL|Fer|Fe
-|pmol/L|T4|T3
-|mg/L|ALB|Hb
aptt|s|TCA
48066-5|ng/mL DDU|D-dimer|D-dimer DDU
48065-7|ng/mL FEU|D-dimer
27827-5|uIU/mL|Insulin, 30 Minutes|Insulin 30 min
27330-0|uIU/mL|Insulin, 90 Minutes|Insulin 1.5 hr
-|uIU/mL|Insulin, 15 hours|Insulin, 30
30328-9|umol/L|C10:1, Decenoyl|C10:1 acylcarnitine
-|umol/L|C10:1, Octenoyl
58778-2|kU/L|rAra h 2 IgE
86122-9|ug/mL|Pneumococcal serotype 11A IgG
38180-6|log IU/mL|HCV Qnt by NAAT (log IU/mL)
19169-2|ng/mL|CEA, Pleural Fluid
12191-3|mg/dL|Creatinine, Peritoneal Fluid
urine-creatinine|mg/dL|Creatinine, 24 HR, U|Creatinine, U, Random
-|mg/dL|Creatinine 24 HR|Creatinine, timed
-|mg/d|Urine protein, timed
-|U/L|CK isoenzymes|Amylase isoenzyme
721-1|mg/dL|Hemoglobin, Plasma
-|ng/mL|Methadone, Urine, Screen
-|ng/mL FEU|D-dimer DDU";

#[test]
fn printed_names_mean_their_test_and_no_other() {
    let mut wrong = Vec::new();
    for line in PRINTED.lines() {
        let [wanted, unit, names @ ..] = &line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
        for name in names {
            let test = identify(name, Some(unit), None);
            let found = test.map_or(["-"; 2], |test| [test.key(), test.loinc().map_or("", |loinc| loinc.code)]);
            wrong.extend((!found.contains(wanted)).then_some((*name, found)));
        }
    }
    assert_eq!(wrong, []);
}

/// Each row of `tests/names`, which are in the form of [`PRINTED`]: the file, the series wanted, and the result.
pub fn styled() -> impl Iterator<Item = (&'static str, &'static str, Stated<'static>)> {
    macro_rules! files {
        ($($name:literal),*) => { [$(($name, include_str!(concat!("../names/", $name, ".txt")))),*] };
    }
    let files = files!("britain", "europe", "hospital", "india", "united-states", "reference", "missed", "traps");
    let lines = files.into_iter().flat_map(|(file, text)| text.lines().map(move |line| (file, line)));
    lines.filter(|(_, line)| !line.starts_with('#')).flat_map(|(file, line)| {
        let mut cells = line.split('|');
        let wanted = cells.next().map(|cell| by_loinc(cell).map_or(cell, |test| test.key())).expect(line);
        let unit = cells.next().filter(|unit| !unit.is_empty());
        cells.map(move |name| (file, wanted, Stated { name, unit, ..Stated::default() }))
    })
}

#[test]
fn names_in_many_styles_join_their_series_and_the_known_misses_join_none() {
    let wrong = styled().filter_map(|(file, wanted, stated)| {
        let found = resolve(&stated).unwrap().map_or("-", |test| test.key());
        (found != if file == "missed" { "-" } else { wanted }).then_some((file, stated.name, found))
    });
    assert_eq!(Vec::from_iter(wrong), []);
}

#[test]
fn a_long_common_name_is_as_good_as_its_code() {
    let code = |name, unit, specimen| Some(identify(name, Some(unit), specimen)?.loinc()?.code);
    for (wanted, unit) in [("786-4", "g/dL"), ("8453-3", "mmHg"), ("48066-5", "ng/mL"), ("20493-3", "%")] {
        let name = by_loinc(wanted).unwrap().loinc().unwrap().name;
        assert_eq!([code(name, unit, None), code(name, "U/L", None)], [Some(wanted), None], "{name}");
    }
    assert_eq!(code("Glucose [Mass/volume] in Serum or Plasma", "mmol/L", None), Some("14749-6"));
}

#[test]
fn a_code_is_withheld_where_it_would_guess_the_property() {
    let code = |name| identify(name, None, None).unwrap().loinc().map(|loinc| loinc.code);
    assert_eq!([code("Urea/Creatinine"), code("TG/HDL"), code("TC/HDL-C")], [None, None, Some("9830-1")]);
}

#[test]
fn an_accent_tells_rubella_from_measles() {
    let key = |name| identify(name, None, None).map(|test| test.key());
    assert_eq!(
        ["Rubéola IgM", "RUBÉOLA IgM", "Rubeola IgM"].map(key),
        [Some("rubella-igm"), Some("rubella-igm"), None]
    );
}

#[test]
fn a_full_name_must_fit_its_range_unless_its_value_is_to_be_questioned() {
    let key = |name, value, unit, [low, high]: [&str; 2]| {
        let stated = Stated { name, value, unit: Some(unit), range: [Some(low), Some(high)], ..Stated::default() };
        resolve(&stated).unwrap().map(|test| test.key())
    };
    assert_eq!(key("Calcium", "1.2", "mmol/L", ["1.12", "1.32"]), None);
    assert_eq!(key("Creatinine", "90", "mg/dL", ["20", "320"]), None);
    assert_eq!(key("Albumin", "12", "mg/L", ["0", "30"]), None);
    assert_eq!(key("Albumin", "41000", "mg/L", ["35000", "50000"]), Some("albumin"));
    assert_eq!(key("Hemoglobin", "134", "g/dL", ["120", "160"]), Some("hemoglobin"));
}

#[test]
fn the_reader_does_not_take_them_for_evidence_of_a_result() {
    assert!(!["Lamotrigine", "Sodium Lvl", "Peanut IgE", "Phenobarb"].into_iter().any(is_test_name));
}

#[test]
fn an_abbreviation_or_a_loose_name_must_fit_its_range() {
    let key = |name, low, high| {
        let stated = Stated { name, unit: Some("mg/dL"), range: [Some(low), Some(high)], ..Stated::default() };
        resolve(&stated).unwrap().map(|test| test.key())
    };
    assert_eq!([key("Ca", "8.5", "10.2"), key("Glucose Lvl", "70", "99")], [Some("calcium"), Some("glucose")]);
    assert_eq!([key("Ca", "4.5", "5.3"), key("Glucose Lvl", "0", "15")], [None, None]);
}

#[test]
fn a_negative_result_is_not_of_a_test_that_everybody_has() {
    let key = |name, specimen| {
        resolve(&Stated { name, specimen, value: "Negative", ..Stated::default() }).unwrap().map(|test| test.key())
    };
    assert_eq!(["TCA screen", "PTT", "K", "Glucose", "INR", "IgM", "AST"].map(|name| key(name, None)), [None; 7]);
    assert_eq!([key("CRP", None), key("Glucose", Some("urine"))], [Some("crp"), Some("urine-glucose")]);
    assert!(key("Oxycodone", Some("urine")).is_some_and(|key| key.starts_with("loinc-")));
}

#[test]
fn odd_text_is_survived() {
    let pieces =
        ["(", ")", ",", "/", " for ", "é", "s-", "ige", "f1", "mg/dL", "testos", " ", "with reflex", "血", "[", "u"];
    for (seed, name) in crate::jumbles(&pieces, 3000) {
        let test = identify(&name, Some("mg/dL"), None);
        assert!(test.is_none_or(|test| test.key() == "ige" || name.contains("testos")), "{seed}: {name}");
    }
}
