use chartgate_terms::{Catalogue, CatalogueError, Specimen, Unit};

const RELEASE: &str = "\u{feff}\"LOINC_NUM\",\"COMPONENT\",\"PROPERTY\",\"TIME_ASPCT\",\"SYSTEM\",\"LONG_COMMON_NAME\"\r\n\
    \"20636-7\",\"Alanine\",\"SCnc\",\"Pt\",\"Ser/Plas\",\"Alanine [Moles/volume] in Serum or Plasma\"\r\n";

#[test]
fn reads_the_release_and_survives_being_stored() {
    let catalogue = Catalogue::from_loinc_csv(RELEASE.as_bytes()).unwrap();
    assert_eq!(serde_json::from_str::<Catalogue>(&serde_json::to_string(&catalogue).unwrap()).unwrap(), catalogue);
    let term = catalogue.get("20636-7").unwrap();
    assert_eq!(term.specimen(), Some(Specimen::Blood));
    assert_eq!(["umol/L", "mg/dL"].map(|unit| term.fits(&Unit::parse(unit).unwrap())), [Some(true), Some(false)]);
}

#[test]
fn names_the_column_that_another_file_lacks() {
    assert!(matches!(Catalogue::from_loinc_csv(&b"a,b\n1,2\n"[..]), Err(CatalogueError::MissingColumn("LOINC_NUM"))));
}
