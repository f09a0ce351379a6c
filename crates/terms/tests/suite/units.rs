use chartgate_terms::{Number, Unit, convert, identify};

fn unit(text: &str) -> Unit {
    Unit::parse(text).expect(text)
}

/// Each line is one unit: its UCUM code, then other spellings. No two lines are the same unit.
const SPELLINGS: &str = "\
10*9/L|10^9/L|10⁹/L|x 10⁹/L|×10^9/l|109/L|x10E3/uL|10^3/mm3|10³/µl|x 1.000/µL|1000/uL|/nl|G/L|G/l|giga/L|Gpt/l|K/uL|K/mcL|tys/µl|tys./µl|mii/µL|thou/cu.mm|10^3 cells/uL|migliaia/µL
10*12/L|T/l|/pl|M/uL|mill/cumm|million/uL|milj./µL|Mio/µl|mln/µl|x10E6/uL|10^6/mm³|x 1.000.000/µL
10*5/mm3|lakhs/cumm|Lakh/cmm
/uL|/µL|cells/cumm|/mm3|/mmc|per µL|Zellen/µl|cél./mm³|por mm3|x mm3|10^6/L
g/L|g/l|gm/L|mg/mL
g/dL|G/DL|gm/dl|g%|g/100 mL|grams per deciliter
mg/dL|MG/DL|mg%|mg / dl|mgs/dl
ug/L|µg/l|μg/L|mcg/L|ng/mL
U/L|UI/L|IU/L|U.I./l|IE/l|E/l|mIU/mL|units/L|U/l 37°C|mlU/mL|j.m./l
m[IU]/L|µIU/mL|uU/ml|mUI/l|mU/L|ulU/mL
mmol/L|mMol/l|mM
meq/L|mEq/L|mval/l
mm/h|mm/1h|mm/hr|mm/1.Std.|mm/1st hr|mm/first hour
mL/min/{1.73_m2}|mL/min/1.73m2|ml/min/1,73 m²|mL/min/1.73|mL/min per 1.73 m2
mL/min|ml/mn
%|Vol%|Vol.%|/100 WBC
L/L|l/l
fL|fl|µm³|um3
mg/g{creat}|mg/g creat|mg/g Krea.|mg/g Creatinine|mg/g|mg/gCr|mg/g de creatinina
mg/(24.h)|mg/24h|mg/24 hrs|mg/d|mg/die|mg/24hs
mm[Hg]|mmHg|mm Hg
s|sec|Sek.|seconds
/[HPF]|/HPF|cells/hpf|por campo|leuc/campo|pro GF
mosm/kg|mOsm/kg|mOsmol/kg H2O|mOsm/kgH2O";

#[test]
fn spellings_of_one_unit_agree_and_others_do_not() {
    let firsts: Vec<Unit> = SPELLINGS.lines().map(|line| unit(line.split('|').next().unwrap())).collect();
    for (line, first) in SPELLINGS.lines().zip(&firsts) {
        assert_eq!(line.split('|').next(), Some(first.ucum()));
        for spelling in line.split('|') {
            let agreeing: Vec<&str> =
                firsts.iter().filter(|other| other.same_as(&unit(spelling))).map(Unit::ucum).collect();
            assert_eq!(agreeing, [first.ucum()], "{spelling}");
        }
    }
}

#[test]
fn words_flags_and_numbers_are_not_units() {
    let others = "H|L|S|U|N|m|Mg|Na|Cl|K|pm|am|du|die|de|in|Test|Unit|H/L|N/A|m/f|w/o|and/or|10|100|1000|109|10 mg|1/2|3/4/2024|/|x|5 g/L|cmH2O|Mom|MCr|cop";
    assert_eq!(others.split('|').filter(|text| Unit::parse(text).is_some()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_test_settles_a_unit_whose_case_is_lost() {
    let ucum =
        |name, printed| identify(name, Some(printed), None).unwrap().read_unit(printed).unwrap().ucum().to_owned();
    assert_eq!(ucum("ALBUMIN", "G/L"), "g/L");
    assert_eq!(ucum("Plaquettes", "g/l"), "10*9/L");
    assert_eq!(ucum("Plaquetas", "mil/mm3"), "10*3/mm3");
    assert_eq!(ucum("MCHC", "%"), "g/dL");
    assert_eq!(ucum("Urine leukocytes", "HPF"), "/[HPF]");
    assert_eq!(ucum("TTPA", "seg."), "s");
    assert_eq!(ucum("RBC", "mil/uL"), "10*6/uL");
}

#[test]
fn converts_by_molar_mass_valence_and_affine_rules() {
    for (name, value, from, to, wanted) in [
        ("Glucose", "100", "mg/dL", "mmol/L", Some("5.55")),
        ("Creatinine", "1.00", "mg/dL", "µmol/L", Some("88.4")),
        ("Urea", "30", "mg/dL", "mmol/L", Some("5.00")),
        ("BUN", "14", "mg/dL", "mmol/L", Some("5.00")),
        ("Calcium", "5.0", "mEq/L", "mmol/L", Some("2.50")),
        ("Sodium", "139", "mEq/L", "mmol/L", Some("139")),
        ("Hemoglobin", "13.4", "g/dL", "g/L", Some("134")),
        ("Hematocrit", "0.42", "L/L", "%", Some("42")),
        ("HbA1c", "48", "mmol/mol", "%", Some("6.54")),
        ("HbA1c", "7.0", "%", "mmol/mol", Some("53.0")),
        ("ALT", "0.50", "µkat/L", "U/L", Some("30.0")),
        ("ACR", "30", "mg/g", "mg/mmol", Some("3.39")),
        ("Body temperature", "37.0", "°C", "°F", Some("98.6")),
        ("Lp(a)", "30", "mg/dL", "nmol/L", None),
        ("D-dimer", "500", "ng/mL FEU", "ng/mL DDU", None),
        ("eGFR", "90", "mL/min", "mL/min/1.73m2", None),
    ] {
        let test = identify(name, Some(from), None).expect(name);
        let converted = convert(Number::parse(value).unwrap(), &unit(from), &unit(to), Some(&test));
        assert_eq!(converted.map(|number| number.to_string()).as_deref(), wanted, "{name}");
    }
}

#[test]
fn whatever_parses_has_a_ucum_code_that_means_the_same() {
    let pieces = [
        "m", "µ", "g", "mol", "L", "dl", "/", "/", "10", "^", "9", "⁹", "x", " ", ".", "1", "U", "%", "24", "h", "é",
        "K", " creat",
    ];
    let mut parsed = 0;
    for (seed, text) in crate::jumbles(&pieces, 60_000) {
        let Some(unit) = Unit::parse(&text) else { continue };
        parsed += 1;
        assert!(unit.scale().is_normal(), "seed {seed}: {text}");
        assert!(
            Unit::parse(unit.ucum()).is_none_or(|again| again.same_as(&unit)),
            "seed {seed}: {text} as {}",
            unit.ucum()
        );
    }
    assert!(parsed > 1000);
}
