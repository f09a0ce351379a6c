use chartgate_terms::{Specimen, heading};

/// The specimen (`-` for none stated, `?` for not understood), then headings.
pub const HEADINGS: &str = "\
-|Haematology|CLINICAL CHEMISTRY|Department of Biochemistry|Lipid profile|Liver function tests (LFT)|Kidney|Iron metabolism|Diabetes
-|Differential count|Red cell indices|Physical examination|Microscopic Examination:|Absolute counts|Thyroid panel (continued)
-|1. Haematology|2) Lipids|IV. Serology|b) Electrolytes|2.1 Hormones|3.Coagulation|Urea & electrolytes|Vitamin B12 and folate|ELISA
-|HbA1c (HPLC)|CA 19-9|ALT|Hb electrophoresis|Iron studies|Platelets|Lipid Panel w/ Reflex
-|Perfil lipídico|Pruebas de función hepática|Bioquímica|Serie roja|Leucograma|Função renal|Bilan hépatique|Formule leucocytaire
-|Klinische Chemie|Leberwerte|Schilddrüsendiagnostik|Eisenstoffwechsel|Gerinnungsstatus|Chimica clinica|Funzionalità tiroidea
-|Hepatitisserologie|Leber, Galle, Pankreas|Nierfunctie|IJzerstatus|Algemene chemie|Próby wątrobowe|Biochimie|Klinisk kemi|Karaciğer fonksiyon testleri|Fungsi ginjal
-|Xét nghiệm sinh hóa|Гормоны щитовидной железы|Βιοχημικές εξετάσεις|肝功能检查|Klinikai kémia|Kliininen kemia|Væsketal|Koagulace
blood|CBC|Complete Blood Count (CBC) with differential|Hemograma completo|Kleines Blutbild|Esame emocromocitometrico|Общий анализ крови
blood|Tam kan sayımı|Darah lengkap|血常规|Γενική αίματος|Krevní obraz|Morfologia krwi|Teljes vérkép|Numération formule sanguine
serum|Serum|Electrolytes, serum|Serum protein electrophoresis
arterial blood|Arterial blood gas|Gasometría arterial
urine|Urinalysis|Urine routine examination|Examen general de orina|Esame chimico-fisico delle urine|24 hour urine|尿常规|Urine microalbumin
urine|U-ESAME CHIMICO FISICO|2. U-Sediment
blood|Sg-EMOCROMO|Sg-Ematologia
plasma|P-Elektrolyter
-|Bone turnover markers|Hormonas sexuales|Gerinnungsfaktoren|Gospodarka żelazem|Печеночные пробы|b-Electrolytes
?|U-CBC|S-Urinalysis|P-Previous results|U-Report|S. Serology|Q-Haematology|Medikamente
drain fluid|Drain fluid analysis
pleural fluid|Pleural fluid chemistry
?||Report|Test results|Routine panel|1.|and|Zorbic panel|Lipid zorb|Serum and urine|24 hours|Glucose, 24 hours|Ana|Werte alt|PT
?|Previous results|Haematology (previous)|Control|Quality control|Lipid goals|Target HbA1c|Partner|Donor serology|Reference ranges
?|Interpretation|Example report|Haematology 12/03/2024|Lipids 2023|12.03. Haematology|12.03 Lipids|Lipids, March|Testosterone, male|Female
?|Vorwerte|Zielwerte|Kontrollwerte|Normalwerte|Blutspender|Spenderblut|Partneruntersuchung|Resultados anteriores|Valori di riferimento|Pregnancy|Post dialysis|Fasting
?|Diabetes?|HIV +|Glucose > 126|Glucose 95|No diabetes|Diabetes risk|Drain output|Mother's blood|上次血常规|Clinical history|Lipids → liver";

#[test]
fn a_heading_is_understood_only_in_full() {
    let found = |text| heading(text).map_or("?", |heading| heading.specimen.map_or("-", Specimen::as_str));
    let mut wrong = Vec::new();
    for (wanted, texts) in HEADINGS.lines().filter_map(|line| line.split_once('|')) {
        wrong.extend(texts.split('|').map(|text| (text, found(text))).filter(|(_, found)| *found != wanted));
    }
    assert_eq!(wrong, []);
}

const SPECIMENS: &str = "\
serum|Serum|SERUM SAMPLE|Suero|Serum (SST)|Сыворотка крови|血清
blood|Whole blood EDTA|Sangre total|EDTA-Blut|EDTA|Serum/Plasma|Blood specimen (specimen)|Sangue intero|WB-EDTA
plasma|Plasma (fluoride)|Li-heparin plasma|Citrate plasma|Plasma citratado
venous blood|Venous blood|Sang veineux
cord blood|Cord blood|Umbilical cord blood|Sangre de cordón
urine|Spot urine|Urine, 24 hours|Mid-stream urine|Orina de 24 horas|24h-Sammelurin
pleural fluid|Pleural fluid (EDTA)|Liquide pleural
drain fluid|Drain fluid
dialysate|Peritoneal dialysate
lavage fluid|Bronchoalveolar lavage fluid
swab|Throat swab
bone marrow|Bone marrow aspirate
body fluid|Fluid|Bile
?||Sample|Serum from the donor|Zorbic fluid|Serum and urine|Control serum|Blood from drain|Serum 12/03|Serum?|24 hours|Serum, 24 h|Glucose";

#[test]
fn a_stated_specimen_is_understood_only_in_full() {
    let found = |text| Specimen::parse_whole(text).map_or("?", Specimen::as_str);
    let mut wrong = Vec::new();
    for (wanted, texts) in SPECIMENS.lines().filter_map(|line| line.split_once('|')) {
        let texts = texts.split('|').chain((wanted != "?").then_some(wanted));
        wrong.extend(texts.map(|text| (text, found(text))).filter(|(_, found)| *found != wanted));
    }
    assert_eq!(wrong, []);
}

#[test]
fn no_fluid_is_taken_for_blood() {
    for text in ["Zorbic fluid", "Drain output", "Amniotic fluid", "Cord blood", "Sweat chloride", "Wound swab"] {
        assert_eq!(Specimen::parse(text).map(Specimen::is_blood), Some(false), "{text}");
    }
}

#[test]
fn odd_text_is_survived() {
    let pieces = ["1", ".", ")", "(", " ", "-", "é", "血", "iv", "urine", "werte", "/", "+", "s", "ß", "\u{301}"];
    for (_, text) in crate::jumbles(&pieces, 20_000) {
        let _ = (heading(&text), Specimen::parse_whole(&text), chartgate_terms::word_is_normal(&text, &text));
    }
    assert_eq!(heading(&"lipid ".repeat(30)), None);
}
