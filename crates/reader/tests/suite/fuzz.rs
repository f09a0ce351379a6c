//! Seeded mutations. Whatever the bytes, the reader gives an error or words with sound boxes.

use crate::files::{File, at, read, to_unicode};

const ROUNDS: u64 = 400;

/// Returns the seeds at which a panic was caught and became an error.
fn survive(original: &[u8], pieces: &[&str], wrap: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u64> {
    let (mut readable, mut caught) = (0, Vec::new());
    for seed in 0..ROUNDS {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = original.to_vec();
        for _ in 0..random.usize(1..8) {
            let start = random.usize(..bytes.len());
            let end = bytes.len().min(start + random.usize(..4));
            bytes.splice(start..end, pieces[random.usize(..pieces.len())].bytes());
        }
        match read(&wrap(&bytes)) {
            Err(error) => caught.extend(error.to_string().contains("stopped the reader").then_some(seed)),
            Ok(document) => {
                readable += 1;
                for word in document.pages.iter().flat_map(|page| &page.words) {
                    let sound =
                        [word.bounds.width(), word.bounds.height(), word.size].map(|n| n.is_finite() && n >= 0.0);
                    assert!(sound == [true; 3] && !word.text.is_empty(), "seed {seed}: {word:?}");
                    assert!(
                        !word.text.contains(|c: char| c.is_whitespace() || c.is_control()),
                        "seed {seed}: {word:?}"
                    );
                }
            }
        }
    }
    assert!(readable > ROUNDS / 4, "only {readable} mutants were read");
    caught
}

const OPERANDS: &[&str] = &[
    "",
    " ",
    "-",
    "0",
    "9999999999",
    " 0.0000001 ",
    "(",
    ")",
    "[",
    ">>",
    "/",
    " q ",
    " Q ",
    " re W n ",
    " 0 0 0 0 0 0 cm ",
    " 0 Tz ",
    " -50 Tc ",
    " 99999999999999999999999999999999999999999 ",
    " 3 Tr ",
    " h f ",
    "\\264",
    " 2 0 R ",
    "\0",
];

fn content() -> String {
    let shapes = "0.2 g 40 195 100 15 re f 1 g 3 w 10 10 m 90 20 200 250 300 40 c S 10 203 m 300 203 l S";
    format!("{shapes} {} 0 g BT /X 9 Tf 1 0 0 1 50 99 Tm [(10)-20(5 x)]TJ 4 Ts (9)Tj ET", at(50.0, 200.0, "Sodium 139"))
}

#[test]
fn mutated_content_never_panics() {
    let in_file = |content: &[u8]| File::new(&String::from_utf8_lossy(content)).bytes();
    assert_eq!(survive(content().as_bytes(), OPERANDS, in_file), [0; 0]);
}

#[test]
fn mutated_pdfs_give_words_or_an_error() {
    let font = "/Subtype/Type1/BaseFont/Times-Roman/Encoding<</Differences[49/one/two]>>/ToUnicode 10 0 R";
    let file =
        File::new(&content()).font(font).object(to_unicode(&[("31", "0039")])).page("/Rotate 90/CropBox[5 5 390 290]");
    // With overflow checks on, the PDF library panics on a huge code in `Differences`.
    let known: &[u64] = if cfg!(debug_assertions) { &[194] } else { &[] };
    assert_eq!(survive(&file.bytes(), OPERANDS, <[u8]>::to_vec), known);
}

#[test]
fn mutated_text_never_panics() {
    let text = "# Title\n| a | **b** |\n|---|---|\n| 1<sup>2</sup> | ~~3~~ |\nNa\t\t139\tmmol/L\n-----\nK    4.1 | x\n";
    let pieces = [
        "", "|", "\t", "\n", "\x0c", "**", "*", "\\", "<!--", "-->", "<sup>", "钠", "\u{301}", "\u{200b}", "│", "\x1b",
    ];
    assert_eq!(survive(text.as_bytes(), &pieces, <[u8]>::to_vec), [0; 0]);
}
