//! Small PDFs, written object by object so that a test can make any of them odd.

use std::io::Write;

use chartgate_reader::{Document, Options, Page, ReadError, Word, read_in_process};

/// A PDF whose pages share their resources. `/F` is Helvetica and `/B` its bold.
#[derive(Clone, Default)]
pub struct File {
    /// Numbered from 10.
    pub objects: Vec<Vec<u8>>,
    pub contents: Vec<Vec<u8>>,
    pub fonts: String,
    pub resources: String,
    pub page: String,
    pub catalog: String,
    pub trailer: String,
}

impl File {
    pub fn new(content: &str) -> Self {
        Self { contents: vec![stream("", content.as_bytes())], ..Self::default() }
    }

    pub fn object(mut self, object: impl Into<Vec<u8>>) -> Self {
        self.objects.push(object.into());
        self
    }

    pub fn resources(self, entries: &str) -> Self {
        Self { resources: entries.into(), ..self }
    }

    pub fn page(self, entries: &str) -> Self {
        Self { page: entries.into(), ..self }
    }

    /// Adds the font `/X`.
    pub fn font(self, entries: &str) -> Self {
        Self { fonts: format!("/X<</Type/Font{entries}>>"), ..self }
    }

    /// The number of the first page's content stream.
    pub fn first_content(&self) -> usize {
        10 + self.objects.len()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let Self { fonts, resources, page, catalog, trailer, .. } = self;
        let (first, count) = (self.first_content(), self.contents.len());
        let standard = |name| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>");
        let kids: Vec<String> = (0..count).map(|index| format!("{} 0 R", first + count + index)).collect();
        let mut objects: Vec<Vec<u8>> = vec![
            format!("<</Type/Catalog/Pages 2 0 R{catalog}>>").into(),
            format!("<</Type/Pages/Kids[{}]/Count {count}/MediaBox[0 0 400 300]>>", kids.join(" ")).into(),
            format!("<</Font<</F{}/B{}{fonts}>>{resources}>>", standard("Helvetica"), standard("Helvetica-Bold"))
                .into(),
        ];
        objects.resize(9, b"null".into());
        objects.extend(self.objects.iter().chain(&self.contents).cloned());
        let leaf = |id| format!("<</Type/Page/Parent 2 0 R/Resources 3 0 R/Contents {id} 0 R{page}>>").into_bytes();
        objects.extend((first..first + count).map(leaf));

        let (mut bytes, size) = (b"%PDF-1.7\n".to_vec(), objects.len() + 1);
        let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
        for (object, id) in objects.iter().zip(1..) {
            table += &format!("{:010} 00000 n \n", bytes.len());
            bytes.extend([format!("{id} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
        }
        let start = bytes.len();
        bytes.extend(
            format!("{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{start}\n%%EOF\n").bytes(),
        );
        bytes
    }

    pub fn read(&self) -> Page {
        first_page(&self.bytes())
    }
}

pub fn read(bytes: &[u8]) -> Result<Document, ReadError> {
    read_in_process(bytes, &Options::default())
}

pub fn first_page(bytes: &[u8]) -> Page {
    read(bytes).expect("a readable file").pages.swap_remove(0)
}

pub fn stream(entries: &str, data: &[u8]) -> Vec<u8> {
    [format!("<</Length {}{entries}>>\nstream\n", data.len()).as_bytes(), data, b"\nendstream"].concat()
}

pub fn deflate(data: &[u8], level: u32) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(level));
    encoder.write_all(data).and_then(|()| encoder.finish()).expect("writing to memory")
}

/// Shows `text` in 10-point Helvetica.
pub fn at(x: f32, y: f32, text: &str) -> String {
    format!(" BT /F 10 Tf {x} {y} Td ({text}) Tj ET ")
}

pub fn texts(page: &Page) -> Vec<&str> {
    page.words.iter().map(|word| word.text.as_str()).collect()
}

pub fn word<'a>(page: &'a Page, text: &str) -> &'a Word {
    page.words.iter().find(|word| word.text == text).expect(text)
}

/// A ToUnicode stream from pairs of a code and its text, both in hexadecimal.
pub fn to_unicode(pairs: &[(&str, &str)]) -> Vec<u8> {
    let entries: Vec<String> = pairs.iter().map(|(code, text)| format!("<{code}> <{text}>")).collect();
    let range = if pairs[0].0.len() == 2 { "<00> <FF>" } else { "<0000> <FFFF>" };
    let map = format!(
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /X def /CMapType 2 def\n\
         1 begincodespacerange {range} endcodespacerange\n{} beginbfchar\n{}\nendbfchar endcmap end end",
        pairs.len(),
        entries.join("\n"),
    );
    stream("", map.as_bytes())
}

/// Width, height and grey levels.
pub fn pixels(png: &[u8]) -> (usize, usize, Vec<u8>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().expect("a PNG");
    let mut data = vec![0; reader.output_buffer_size().expect("a size")];
    let frame = reader.next_frame(&mut data).expect("a frame");
    (frame.width as usize, frame.height as usize, data.into_iter().step_by(frame.color_type.samples()).collect())
}
