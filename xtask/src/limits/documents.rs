//! Reports: their size, their pages and pixels, and what reading one may cost.

use std::io::Cursor;

use anyhow::Result;
use chartgate_reader::{Options, Reader};
use flate2::{Compress, Compression, FlushCompress};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, Str};

use super::site::Site;
use super::{ADMITTED, Attempt, Limit, MIB, sample};

pub(super) fn limits() -> Vec<Limit> {
    const TOO_MANY_PAGES: &str = "more than 2000 pages";
    vec![
        Limit::new("A document, bytes", 100 * MIB, [ADMITTED, "larger than 100 MB"], |site, size| {
            ingest(site, sized(size))
        })
        .memory_mb(700.0),
        Limit::new("An uploaded document, bytes", 100 * MIB, [ADMITTED, "larger than 104857600"], |site, size| {
            site.route("filer", "/v1/patients/p1/documents", "application/pdf")?.attempt(sized(size))
        })
        .memory_mb(700.0),
        Limit::new("A PDF, pages", 2000, [ADMITTED, TOO_MANY_PAGES], |site, pages| {
            ingest(site, report(pages, None).finish())
        }),
        Limit::new("A text, pages", 2000, [ADMITTED, TOO_MANY_PAGES], |site, pages| {
            ingest(site, sample::REPORT.join("\n") + &"\n\u{c}Notes".repeat(pages - 1))
        }),
        Limit::new("An image, rows of 10,000 pixels", 15_000, ["Sodium", "150 million pixels"], |site, rows| {
            ingest(site, scan(10_000, rows)?)
        })
        .memory_mb(1200.0)
        .slow(5),
        Limit::new("A page that unpacks to, MiB", 256, [ADMITTED, "more than 1024 MB of memory"], |site, size| {
            ingest(site, inflating(size)?)
        })
        .refused_at(2048)
        .memory_mb(1300.0)
        .slow(15),
        Limit::new("A page of forms within forms, levels", 1, [ADMITTED, "more than 60 seconds"], |site, levels| {
            ingest(site, nested(levels))
        })
        .refused_at(6)
        .slow(65),
    ]
}

const DRAWING: Ref = Ref::new(5);

fn ingest(site: &Site, file: impl AsRef<[u8]>) -> Result<Attempt> {
    site.command(&["ingest", "--patient", "p1", "input"], file)
}

/// One result on the first page. The caller writes the form that `drawing` names, and the page draws it.
fn report(pages: usize, drawing: Option<Ref>) -> Pdf {
    let [catalog, tree, font, first] = [1, 2, 3, 4].map(Ref::new);
    let ids = || (0..pages).map(|page| Ref::new(100 + page as i32));
    let (mut pdf, mut content) = (Pdf::new(), Content::new());
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).kids(ids()).count(pages as i32);
    pdf.type1_font(font).base_font(Name(b"Courier"));
    content.begin_text().set_font(Name(b"F"), 12.0).next_line(60.0, 780.0);
    for line in sample::REPORT {
        content.next_line(0.0, -24.0).show(Str(line.as_bytes()));
    }
    content.end_text();
    if drawing.is_some() {
        content.x_object(Name(b"X"));
    }
    pdf.stream(first, &content.finish());
    for (index, id) in ids().enumerate() {
        let mut page = pdf.page(id);
        page.parent(tree).media_box(Rect::new(0.0, 0.0, 595.0, 842.0));
        if index == 0 {
            let mut resources = page.contents(first).resources();
            resources.fonts().pair(Name(b"F"), font);
            resources.x_objects().pairs(drawing.map(|form| (Name(b"X"), form)));
        }
    }
    pdf
}

/// Filled out to `size` bytes by a stream that nothing uses.
pub(super) fn sized(size: usize) -> Vec<u8> {
    let with = |filling: usize| {
        let mut pdf = report(1, None);
        pdf.stream(DRAWING, &vec![b'x'; filling]);
        pdf.finish()
    };
    // A little short, since the lengths written in it may gain digits.
    let first = with(size - MIB).len();
    let mut file = with(size - MIB + size - first - 8);
    file.resize(size, b'\n');
    file
}

/// A page whose drawing is zeros, which a PDF counts as white space. One packed mebibyte is repeated.
fn inflating(mebibytes: usize) -> Result<Vec<u8>> {
    const ADLER_MODULUS: usize = 65_521;
    let mut block = Vec::with_capacity(MIB);
    Compress::new(Compression::fast(), false).compress_vec(&vec![0; MIB], &mut block, FlushCompress::Full)?;
    let checksum = ((mebibytes * MIB % ADLER_MODULUS) as u32) << 16 | 1;
    let (header, last_block) = ([0x78, 0x01], [0x03, 0x00]);
    let packed = [&header[..], &block.repeat(mebibytes), &last_block, &checksum.to_be_bytes()].concat();
    let mut pdf = report(1, Some(DRAWING));
    pdf.form_xobject(DRAWING, &packed).bbox(Rect::new(0.0, 0.0, 9.0, 9.0)).filter(Filter::FlateDecode);
    Ok(pdf.finish())
}

/// Each form draws the next one ten times, and the last is a mebibyte of spaces: much time, and little memory.
fn nested(levels: usize) -> Vec<u8> {
    let mut pdf = report(1, Some(DRAWING));
    for level in 0..=levels {
        let id = DRAWING.get() + level as i32;
        let content = if level < levels { "/X Do\n".repeat(10) } else { " ".repeat(MIB) };
        let mut form = pdf.form_xobject(Ref::new(id), content.as_bytes());
        form.bbox(Rect::new(0.0, 0.0, 9.0, 9.0)).resources().x_objects().pair(Name(b"X"), Ref::new(id + 1));
    }
    pdf.finish()
}

/// A picture of the report, stretched to a size.
fn scan(width: usize, height: usize) -> Result<Vec<u8>> {
    let page = Reader::in_process().render(&report(1, None).finish(), 1, 300, &Options::default())?;
    let mut reader = png::Decoder::new(Cursor::new(page)).read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut pixels)?;
    let (across, down, samples) = (frame.width as usize, frame.height as usize, frame.color_type.samples());
    let mut grey = Vec::with_capacity(width * height);
    for y in 0..height {
        let row = &pixels[y * down / height * frame.line_size..];
        grey.extend((0..width).map(|x| row[x * across / width * samples]));
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width.try_into()?, height.try_into()?);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(&grey)?;
    Ok(file)
}
