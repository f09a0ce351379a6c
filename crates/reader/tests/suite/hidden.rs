//! Text that a person cannot see, each case beside one that they can.

use chartgate_reader::Concealment::{Covered, NoContrast, NotDrawn, OffPage, TooSmall};
use chartgate_reader::{Doubt, Page};

use crate::files::{File, at, stream, texts, word};

const BOX: &str = "95 195 40 15 re";
const PLACE: &str = "40 0 0 15 95 195 cm";

/// `Glucose`, and then `905` with `before` and `after` around it.
fn page(before: &str, after: &str) -> Page {
    let image = |more: &str, level: u8| {
        stream(&format!("/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8{more}"), &[level])
    };
    let content = format!("{} q {before} BT 100 200 Td (905) Tj ET Q {after}", at(50.0, 200.0, "Glucose"));
    let ramp = |level| {
        format!(
            "<</ShadingType 2/ColorSpace/DeviceGray/Coords[0 0 400 0]/Function<</FunctionType 2/Domain[0 1]/N 1/C0[{level}]/C1[{level}]>>>>"
        )
    };
    let resources = format!(
        "/XObject<</Black 10 0 R/White 11 0 R/Clear 12 0 R>>/Properties<</Off 13 0 R/On 14 0 R>>\
         /ExtGState<</None<</ca 0>>/Half<</ca 0.4>>/Marker<</BM/Multiply>>>>/Shading<</Dark{}/Light{}>>",
        ramp(0),
        ramp(1),
    );
    let file =
        File { catalog: "/OCProperties<</OCGs[13 0 R 14 0 R]/D<</OFF[13 0 R]>>>>".into(), ..File::new(&content) };
    let images = file.object(image("", 0)).object(image("", 255)).object(image("/SMask 10 0 R", 0));
    images.object("<</Type/OCG/Name(off)>>").object("<</Type/OCG/Name(on)>>").resources(&resources).read()
}

#[test]
fn text_that_cannot_be_seen_is_hidden_with_its_cause() {
    let cases = [
        ("1 g".into(), String::new(), NoContrast),
        ("0.97 g".into(), String::new(), NoContrast),
        ("0 0 0 0 k".into(), String::new(), NoContrast),
        ("/None gs".into(), String::new(), NoContrast),
        (format!("{BOX} f"), String::new(), NoContrast),
        (format!("q {PLACE} /Black Do Q"), String::new(), NoContrast),
        (format!("q {BOX} W n /Dark sh Q"), String::new(), NoContrast),
        (format!("{BOX} f 1 g {BOX} f"), String::new(), NoContrast),
        (String::new(), format!("1 g {BOX} f"), Covered),
        (String::new(), format!("{BOX} f"), Covered),
        (String::new(), "1 G 14 w 95 203 m 135 203 l S".into(), Covered),
        (String::new(), "1 g 90 190 m 200 195 l 90 250 l f".into(), Covered),
        (String::new(), "1 g 90 190 m 90 240 170 240 170 190 c f".into(), Covered),
        (String::new(), "1 G 16 w 97 200 m 105 205 115 205 125 200 c S".into(), Covered),
        (String::new(), format!("{PLACE} /White Do"), Covered),
        (String::new(), format!("{BOX} W n /Light sh"), Covered),
        ("0 0 10 10 re W n".into(), String::new(), Covered),
        (format!("0 0 400 300 re {BOX} W* n"), String::new(), Covered),
        ("1 0 0 1 500 0 cm".into(), String::new(), OffPage),
        ("/F 1 Tf".into(), String::new(), TooSmall),
        ("3 Tr".into(), String::new(), NotDrawn),
        ("7 Tr".into(), String::new(), NotDrawn),
        ("/OC /Off BDC".into(), "EMC".into(), NotDrawn),
    ];
    for (before, after, cause) in cases {
        let page = page(&before, &after);
        let hidden: Vec<_> = page.hidden.iter().map(|word| (word.text.as_str(), word.cause)).collect();
        assert_eq!((texts(&page), hidden), (vec!["Glucose"], vec![("905", cause)]), "{before} / {after}");
    }
}

#[test]
fn text_that_can_be_seen_is_kept() {
    let cases = [
        (format!("0 0 0.4 rg {BOX} f 1 g"), String::new()),
        ("90 190 m 200 195 l 90 250 l f 1 g".into(), String::new()),
        (format!("q {PLACE} /Black Do Q 1 g"), String::new()),
        (format!("q {PLACE} /White Do Q"), String::new()),
        (format!("q {BOX} W n /Dark sh Q 1 g"), String::new()),
        ("0.7 g".into(), String::new()),
        (format!("{BOX} W n"), String::new()),
        ("/OC /On BDC".into(), "EMC".into()),
        (String::new(), format!("/Marker gs 1 1 0 rg {BOX} f")),
        (String::new(), format!("/Half gs 1 0 0 rg {BOX} f")),
        (String::new(), format!("{PLACE} /Clear Do")),
        (String::new(), format!("{BOX} S")),
        (String::new(), "1 G 3 w 90 150 m 90 260 170 260 170 150 c S".into()),
        (String::new(), format!("93 190 50 30 re {BOX} f*")),
    ];
    for (before, after) in cases {
        let page = page(&before, &after);
        assert_eq!((texts(&page), page.hidden.len()), (vec!["Glucose", "905"], 0), "{before} / {after}");
        assert_eq!(word(&page, "905").doubt, None, "{before} / {after}");
    }
}

#[test]
fn a_value_replaced_under_a_white_box_reads_as_the_new_one() {
    let page = page("", &format!("1 g {BOX} f 0 g {}", at(100.0, 200.0, "105")));
    assert_eq!((texts(&page), &word(&page, "105").doubt), (vec!["Glucose", "105"], &None));
}

#[test]
fn a_number_with_a_hidden_part_is_doubted() {
    let cut = page("", "1 g 95 195 10.5 15 re f");
    assert_eq!(word(&cut, "05").doubt, Some(Doubt::PartlyHidden));
    let white_point = File::new("BT /F 10 Tf 50 200 Td (13) Tj 1 g (.) Tj 0 g (4) Tj ET").read();
    assert!(white_point.words.iter().all(|word| word.text != "13.4" && word.doubt.is_some()));
}

#[test]
fn an_annotation_in_a_layer_supports_nothing() {
    let look = stream("/Subtype/Form/BBox[0 0 50 15]/Resources 3 0 R", at(2.0, 5.0, "905").as_bytes());
    let file = File::new(&at(50.0, 200.0, "Glucose")).object(look).object("<</Type/OCG/Name(off)>>");
    let page = file.page("/Annots[<</Subtype/FreeText/Rect[100 195 150 210]/AP<</N 10 0 R>>/OC 11 0 R>>]").read();
    assert_eq!(texts(&page), ["Glucose"]);
}
