use chartgate_terms::{Name, Number, Test, by_loinc, identify, unit_fits};

/// A series key (`-` for none), a unit, then names.
pub const NAMES: &str = "\
leukocytes|10^9/L|WBC|White blood cells|Total WBC count|Leukozyten|Globules blancs|Witte bloedcellen|Leucocitos|Globuli bianchi|Leukocyty (WBC)|Leukocytes [#/volume] in Blood by Automated count
lymphocytes|/µL|Lymphocytes|Lymphs (Absolute)|Limfocite #
lymphocytes-percent|%|Lymphocytes|Lymphozyten rel.|LYM%
-|%|Lymphocytes, absolute|Hemoglobin
alt|U/L|ALT|SGPT|GPT (ALT)|Transaminases GPT (ALAT)|ALT/SGPT|Alanine aminotransferase (ALT), serum|ALT (with PLP)|TGP
ggt|U/L|Gamma G.T.|γ-GT
creatinine|mg/dL|S-Kreatinin|S. Creatinine|Creatinine, serum (enzymatic)|Creatinina serică|Kreatinin i.S.|Creatinine (S)
urine-creatinine|mg/dL|U-Creatinine|Kreatinin im Urin|Urine creatinine
cholesterol|mg/dL|Cholesterol|Cholesterol, Total|Gesamtcholesterin|Cholesterol całkowity
hdl|mmol/L|HDL Cholesterol|H.D.L. Cholestérol|Colesterol HDL|HDL-C
non-hdl|mg/dL|Non-HDL Cholesterol|Colesterol no HDL
cholesterol-hdl-ratio||Cholesterol/HDL|Total Chol/HDL ratio|Cholesterol HDL ratio
ldl-hdl-ratio||LDL/HDL
hdl-ldl-ratio||HDL/LDL
-||VLDL/HDL|PCR|TP|pH|Neutrophils|Color
t4-free|pmol/L|Free T4 (FT4)|Freies T4|Thyroxine libre|T4, free|fT4
t4|nmol/L|T4|Thyroxine (T4), total
calcium|mmol/L|Calcium|CA|Wapń całkowity
calcium-ionized|mmol/L|Calcium, ionised|Calcio iónico
glucose-fasting|mg/dL|Glycémie à jeun|Fasting blood sugar|Glukoza na czczo
-|mg/dL|Glucose (zorbic)|Calcium (Ca++)|Cholesterol remnant|Calcium/creatinine|Bilirubin, neonatal|Urea nitrogen urea creatinine
urea|mg/dL|Urea|Harnstoff|Blood urea
urea-nitrogen|mg/dL|BUN|Blood urea nitrogen (BUN)|Harnstoff-N
crp|mg/L|PCR|C-reactive protein (CRP)
-|g/dL|Protein S|Hemoglobin A
protein|g/dL|TP|Ges.Eiweiß
prothrombin-activity|%|TP|Taux de prothrombine|Quick
plateletcrit|%|PCT
procalcitonin|ng/mL|PCT
hemoglobin|g/dL|Hb|Hämoglobin|Hemoglobin (HB/Hgb)
mch|pg|Mean Cell Hemoglobin (MCH)|TCMH
hba1c|%|HbA1c|Hb A1c (NGSP)|Hémoglobine glyquée (HbA1c)
vitamin-d|ng/mL|Vitamin D, 25 Hydroxy|25-OH-Vitamin D
mchc|g/dL|Concentrazione emoglobinica corpuscolare media|CHCM|MCHC (calculated)
-||Corpuscular mean hemoglobin concentration|Protein electrophoresis|Metanephrines|Hepatitis B
-|10^9/L|Leukocytes (zorbic)|Platelets, donor
creatinine|µmol/L|Kreatinine|Créatinine (méthode enzymatique)|Креатинин|肌酐|Creatinina (Jaffé cinético compensado)
glucose-fasting|mg/dL|Glucosa basal|Glicemia a digiuno|Nuchtere bloedsuiker|Glicose em jejum (hexoquinase)
urea|mg/dL|Urea (Urease GLDH)|Urea, urease UV
tsh|mIU/L|TSH basal|Hormona tiroestimulante (TSH)|Ormone tireotropo|TSH 3a generación (quimioluminiscencia)
platelets|10^9/L|Trombo's|Recuento plaquetario|Piastrine (impedenza)|Тромбоциты
hbe-antigen||HBeAg|HBe Ag|Hepatitis B e antigen
hbs-antibody|IU/L|Anti-HBs|Anticuerpos de superficie hepatitis B
beta-1-globulin-percent|%|Beta 1|Beta-1-globuline|Fracción beta 1
urine-oxalate-crystals||Cristales de oxalato de calcio en orina
ph-blood||pH, blood
urine-hcg||Prueba de embarazo en orina
-|%|Ist
rubella-igg|IU/mL|Röteln IgG-Antikörper
rubella-igm|IU/mL|Rubella IgM
-|IU/mL|Rubella IgA|Birch (t3)";

#[test]
fn names_mean_their_test_and_no_other() {
    let mut wrong = Vec::new();
    for line in NAMES.lines() {
        let [key, unit, names @ ..] = &line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let found =
            |name| identify(name, Some(*unit).filter(|unit| !unit.is_empty()), None).map_or("-", |test| test.key());
        wrong.extend(names.iter().map(|name| (*name, found(name))).filter(|(_, found)| found != key));
    }
    assert_eq!(wrong, []);
}

#[test]
fn the_code_follows_unit_and_specimen() {
    let code =
        |name, unit, specimen| identify(name, unit, specimen).and_then(|test| test.loinc()).map(|loinc| loinc.code);
    assert_eq!(code("Glucose", Some("mg/dL"), None), Some("2345-7"));
    assert_eq!(code("Glucose", Some("mmol/L"), Some("plasma")), Some("14749-6"));
    assert_eq!(code("Glucose", Some("mg/dL"), Some("urine")), Some("2350-7"));
    assert_eq!(code("Sodium", Some("mEq/L"), None), Some("2951-2"));
    assert_eq!(code("pH", None, Some("arterial blood")), Some("2744-1"));
    assert_eq!(code("Glucose", None, None), None);
    assert_eq!(code("Glucose", Some("mg/dL"), Some("pleural fluid")), Some("2346-5"));
    assert_eq!(code("Glucose", Some("mg/dL"), Some("zorbic")), None);
    assert_eq!(code("eGFR", Some("mL/min/1.73m2"), None), Some("69405-9"));
    assert_eq!(code("HbA1c", Some("mmol/mol"), None), Some("59261-8"));
    assert_eq!(code("Urea", Some("mmol/L"), None), Some("22664-7"));
    assert_eq!(code("Systolic blood pressure", Some("mmHg"), None), Some("8480-6"));
    // Serum and whole blood have different codes, and both are usual.
    assert_eq!(code("Manganese", Some("ug/L"), None), None);
    assert_eq!(code("Manganese, whole blood", Some("ug/L"), None), Some("5681-2"));
}

#[test]
fn every_test_is_found_by_its_own_name_and_codes() {
    let mut lost = Vec::new();
    for test in Test::all() {
        let found = Name::parse(test.name()).identify(test.unit(), test.specimen());
        lost.extend((found.map(|found| found.key()) != Some(test.key())).then_some(test.key()));
        assert!(test.loinc().is_none_or(|loinc| by_loinc(loinc.code).is_some_and(|coded| coded.key() == test.key())));
    }
    assert_eq!(lost, [""; 0]);
}

#[test]
fn knows_units_and_values_that_a_test_cannot_have() {
    assert_eq!(
        [("Sodium", "mEq/L"), ("Sodium", "fL"), ("Xyz", "fL")].map(|(name, unit)| unit_fits(name, unit)),
        [Some(true), Some(false), None]
    );
    let possible = |value, unit| identify("Hb", Some(unit), None)?.is_possible(Number::parse(value)?, Some(unit));
    assert_eq!([possible("134", "g/L"), possible("134", "g/dL")], [Some(true), Some(false)]);
}
