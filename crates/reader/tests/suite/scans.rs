//! Scans. Tests that need Tesseract are run by `cargo test -- --ignored`.

use chartgate_reader::{Document, Ocr, Options, ReadError, Reader};

use crate::files::{File, at, deflate, first_page, pixels, read, stream, texts, word};

const ROWS: [[&str; 3]; 5] = [
    ["Haemoglobin concentration", "13.4", "g/dL"],
    ["Base excess in the blood", "-3.6", "mmol/L"],
    ["Reactive protein level", "<0.5", "mg/L"],
    ["Total cholesterol value", "212", "mg/dL"],
    ["Sodium in the serum", "139", "mmol/L"],
];

fn picture() -> Vec<u8> {
    let cells = ROWS.iter().zip(0_u8..).flat_map(|(row, line)| {
        row.iter().zip([30.0, 190.0, 240.0]).map(move |(text, x)| at(x, 270.0 - 16.0 * f32::from(line), text))
    });
    let file =
        File::new(&format!("{} 20 265 m 290 265 l S", cells.collect::<String>())).page("/CropBox[0 180 300 300]");
    Reader::in_process().render(&file.bytes(), 1, 200, &Options::default()).expect("a picture")
}

/// The picture as a PDF's only visible content, placed by `matrix`, under an invisible text layer that is wrong.
fn scanned_pdf(matrix: &str) -> File {
    with_image(&picture(), matrix, &format!("3 Tr {}", at(190.0, 150.0, "905")))
}

fn with_image(png: &[u8], matrix: &str, text: &str) -> File {
    let (width, height, levels) = pixels(png);
    let entries = format!(
        "/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/FlateDecode"
    );
    let content = format!("q {matrix} cm 300 0 0 120 -150 -60 cm /I Do Q {text}");
    File::new(&content).object(stream(&entries, &deflate(&levels, 1))).resources("/XObject<</I 10 0 R>>")
}

fn letterhead() -> String {
    ["The laboratory of the synthetic clinic", "Results of the tests that were asked for", "They follow below"]
        .iter()
        .zip([260.0, 248.0, 236.0])
        .map(|(line, y)| at(30.0, y, line))
        .collect()
}

#[test]
fn a_picture_of_print_beside_typed_text_is_not_passed_over() {
    let reader = Reader::in_process().with_ocr(Ocr { program: "no-such-tesseract".into(), ..Ocr::default() });
    let damage = |png: &[u8], matrix: &str, typed: &str| {
        let page =
            reader.read(&with_image(png, matrix, typed).bytes(), &Options::default()).expect(matrix).pages.remove(0);
        assert!(texts(&page).contains(&"laboratory"));
        page.damage.unwrap_or_default()
    };
    let table: String = [224.0, 212.0, 200.0].map(|y| at(30.0, y, "Urea") + &at(200.0, y, "5.1")).concat();
    for matrix in ["0.9986 0.052 -0.052 0.9986 200 120", "0 0.6 -1.4 0 200 130"] {
        assert!(damage(&picture(), matrix, &letterhead()).contains("Tesseract"), "{matrix}");
    }
    assert!(damage(&picture(), "1 0 0 1 200 120", &(letterhead() + &table)).contains("print that was not read"));

    let labels = at(100.0, 285.0, "Glucose over the last year") + &at(30.0, 185.0, "January   April   July   October");
    let chart = File::new(&format!("{labels} 30 200 m 90 260 l 150 220 l 280 270 l S")).page("/CropBox[0 180 300 300]");
    let chart = reader.render(&chart.bytes(), 1, 200, &Options::default()).expect("a picture");
    assert_eq!(damage(&chart, "1 0 0 1 200 120", &letterhead()), "");
    let in_margin = [291.0, 282.0, 273.0].map(|y| at(30.0, y, "The laboratory of a clinic by the sea")).concat();
    assert_eq!(damage(&chart, "1 0 0 1 200 120", &in_margin), "");
    assert!(damage(&picture(), "1 0 0 1 200 120", &in_margin).contains("Tesseract"));
}

#[test]
#[ignore = "needs Tesseract"]
fn a_scanned_table_under_a_typed_letterhead_is_read() {
    let document = read(&with_image(&picture(), "1 0 0 1 200 120", &letterhead()).bytes()).expect("a page");
    assert_rows(&document);
    assert!(texts(&document.pages[0]).contains(&"laboratory"));
}

fn assert_rows(document: &Document) {
    let page = &document.pages[0];
    assert!(page.scanned && !texts(page).contains(&"905"));
    for [name, value, _] in ROWS {
        let (name, value) = (word(page, name.split(' ').next().unwrap_or(name)), word(page, value));
        assert_eq!(value.doubt, None, "{}", value.text);
        assert!((name.baseline - value.baseline).abs() < 1.5, "{} is off its line", value.text);
    }
}

#[test]
fn without_tesseract_a_scan_says_how_to_install_it() {
    let reader = Reader::in_process().with_ocr(Ocr { program: "no-such-tesseract".into(), ..Ocr::default() });
    let mut file = scanned_pdf("0.3 0 0 0.3 50 25").page("/CropBox[0 0 100 50]");
    assert_eq!(reader.read(&picture(), &Options::default()), Err(ReadError::OcrMissing));
    assert_eq!(reader.read(&file.bytes(), &Options::default()), Err(ReadError::OcrMissing));
    file.contents.push(stream("", at(10.0, 20.0, "Sodium").as_bytes()));
    let pages = reader.read(&file.bytes(), &Options::default()).expect("the page of text").pages;
    assert!(pages[0].damage.as_ref().is_some_and(|why| why.contains("Tesseract")));
    assert_eq!(texts(&pages[1]), ["Sodium"]);
}

#[test]
#[ignore = "needs Tesseract"]
fn an_image_is_read_and_drawn_alike() {
    let picture = picture();
    assert_rows(&read(&picture).expect("a scan"));
    let page = first_page(&picture);
    let (width, _, levels) = pixels(&Reader::in_process().render(&picture, 1, 72, &Options::default()).expect("a PNG"));
    let value = word(&page, "212");
    let row = &levels[(value.baseline as usize - 3) * width..][..width];
    assert!((width as f32 - page.width).abs() <= 1.0 && page.rules.len() == 1);
    assert!(row[value.bounds.left as usize..value.bounds.right as usize].iter().any(|level| *level < 200));
}

#[test]
#[ignore = "needs Tesseract"]
fn a_skewed_or_turned_scan_is_read_from_its_pixels() {
    for matrix in ["0.9986 0.052 -0.052 0.9986 200 150", "-1 0 0 -1 200 150", "0 0.95 -0.95 0 200 150"] {
        assert_rows(&read(&scanned_pdf(matrix).bytes()).expect(matrix));
    }
}
