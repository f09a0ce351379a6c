//! A page of text as a PDF in Courier, so that it is drawn like any other page.

use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};

use super::FONT_SIZE;
use crate::Page;

/// Characters outside Western European alphabets are drawn as `?`.
pub(crate) fn print(page: &Page) -> Vec<u8> {
    const FONTS: [Name; 2] = [Name(b"Courier"), Name(b"Courier-Bold")];
    let mut content = Content::new();
    content.set_line_width(0.5);
    for rule in &page.rules {
        content.move_to(rule.left, page.height - rule.top).line_to(rule.right, page.height - rule.bottom).stroke();
    }
    for word in &page.words {
        let codes: Vec<u8> = word.text.chars().map(code).collect();
        content.begin_text().set_font(FONTS[usize::from(word.bold)], FONT_SIZE);
        content.next_line(word.bounds.left, page.height - word.baseline).show(Str(&codes)).end_text();
    }
    let [catalog, pages, only_page, stream] = [1, 2, 3, 4].map(Ref::new);
    let fonts = FONTS.into_iter().zip([5, 6].map(Ref::new));
    let mut pdf = Pdf::new();
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([only_page]).count(1);
    let bounds = Rect::new(0.0, 0.0, page.width, page.height);
    pdf.page(only_page).parent(pages).media_box(bounds).contents(stream).resources().fonts().pairs(fonts.clone());
    for (name, id) in fonts {
        pdf.type1_font(id).base_font(name).encoding_predefined(Name(b"WinAnsiEncoding"));
    }
    pdf.stream(stream, &content.finish());
    pdf.finish()
}

fn code(character: char) -> u8 {
    let character = if character == 'μ' { 'µ' } else { character };
    match *encoding_rs::WINDOWS_1252.encode(character.encode_utf8(&mut [0; 4])).0 {
        [code] => code,
        _ => b'?',
    }
}
