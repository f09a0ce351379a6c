//! One HL7 v2 message: its segments, delimiters, escapes and character set.

use encoding_rs::{Encoding, UTF_8};

use crate::input::NOT_UTF8;
use crate::item::filled;

pub(super) struct Message {
    /// Each with its line in the file. The first is MSH.
    segments: Vec<(u64, String)>,
    delimiters: Delimiters,
}

#[derive(Clone, Copy)]
pub(super) struct Delimiters {
    pub field: char,
    pub component: char,
    pub repetition: char,
    pub escape: char,
    pub subcomponent: char,
    encoding: &'static Encoding,
}

#[derive(Clone, Copy)]
pub(super) struct Segment<'a> {
    pub line: u64,
    pub text: &'a str,
    delimiters: Delimiters,
}

/// A field or a part of one, still escaped.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub raw: &'a str,
    delimiters: Delimiters,
}

impl Message {
    /// `is_decoded` says that the bytes are UTF-8 by now, whatever MSH-18 says.
    pub fn parse(lines: &[(u64, Vec<u8>)], is_decoded: bool) -> Result<Self, String> {
        let header = lines.first().map(|(_, bytes)| String::from_utf8_lossy(bytes)).unwrap_or_default();
        let mut delimiters =
            Delimiters::of(&header).ok_or("it does not start with an MSH segment and its delimiters")?;
        if !is_decoded {
            delimiters.encoding = character_set(Segment { line: 0, text: &header, delimiters }.field(18).first().raw)?;
        }
        let decoded = lines.iter().map(|(line, bytes)| -> Result<_, String> {
            let text = delimiters.encoding.decode_without_bom_handling_and_without_replacement(bytes);
            Ok((*line, text.ok_or_else(|| format!("{NOT_UTF8}, or in MSH-18"))?.into_owned()))
        });
        let mut segments: Vec<(u64, String)> = Vec::with_capacity(lines.len());
        for segment in decoded {
            let (line, text) = segment?;
            // An ADD segment continues the one before it.
            match text.strip_prefix("ADD").and_then(|rest| rest.strip_prefix(delimiters.field)).zip(segments.last_mut())
            {
                Some((rest, (_, before))) => before.push_str(rest),
                None if text == "ADD" => {
                    return Err("a segment goes on in another message, which is not supported".into());
                }
                None => segments.push((line, text)),
            }
        }
        Ok(Self { segments, delimiters })
    }

    pub fn segments(&self) -> impl Iterator<Item = Segment<'_>> {
        self.segments.iter().map(|(line, text)| Segment { line: *line, text, delimiters: self.delimiters })
    }

    pub fn header(&self) -> Segment<'_> {
        Segment { line: self.segments[0].0, text: &self.segments[0].1, delimiters: self.delimiters }
    }
}

impl Delimiters {
    pub fn of(header: &str) -> Option<Self> {
        let mut delimiters = header.strip_prefix("MSH")?.chars();
        let field = delimiters.next().filter(char::is_ascii_punctuation)?;
        let mut declared = delimiters.take_while(|mark| *mark != field);
        let [component, repetition, escape, subcomponent] =
            ['^', '~', '\\', '&'].map(|usual| declared.next().unwrap_or(usual));
        let all = [field, component, repetition, escape, subcomponent];
        let is_sound = (0..all.len()).all(|at| all[at].is_ascii_punctuation() && !all[..at].contains(&all[at]));
        is_sound.then_some(Self { field, component, repetition, escape, subcomponent, encoding: UTF_8 })
    }

    pub fn segment(self, text: &str) -> Segment<'_> {
        Segment { line: 0, text, delimiters: self }
    }

    /// Each delimiter with the letter that stands for it.
    pub fn escapes(self) -> [(char, &'static str); 5] {
        [(self.field, "F"), (self.component, "S"), (self.repetition, "R"), (self.escape, "E"), (self.subcomponent, "T")]
    }

    /// What an escape sequence stands for; nothing if it is none.
    fn unescaped(self, sequence: &str) -> Option<String> {
        if let Some((mark, _)) = self.escapes().iter().find(|(_, letter)| *letter == sequence) {
            return Some(mark.to_string());
        }
        if let Some(digits) = sequence.strip_prefix('X') {
            let bytes = hex::decode(digits).ok()?;
            return self.encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(String::from);
        }
        match sequence.get(..3).unwrap_or(sequence) {
            ".br" | ".sp" | ".ce" => Some("\n".into()),
            ".sk" => Some(" ".into()),
            "H" | "N" | ".fi" | ".nf" | ".in" | ".ti" => Some(String::new()),
            _ => None,
        }
    }
}

impl<'a> Segment<'a> {
    pub fn name(self) -> &'a str {
        part(self.text, self.delimiters.field, 0)
    }

    /// Numbered as the standard does, in which MSH-1 is the delimiter itself.
    pub fn field(self, number: usize) -> Field<'a> {
        let at = number - usize::from(self.text.starts_with("MSH"));
        Field { raw: part(self.text, self.delimiters.field, at), delimiters: self.delimiters }
    }

    /// Each field with its number, for any segment but MSH.
    pub fn fields(self) -> impl Iterator<Item = (usize, Field<'a>)> {
        self.text.split(self.delimiters.field).map(move |raw| Field { raw, delimiters: self.delimiters }).enumerate()
    }
}

impl<'a> Field<'a> {
    pub fn repeats(self) -> impl Iterator<Item = Self> {
        self.raw.split(self.delimiters.repetition).map(move |raw| Self { raw, ..self })
    }

    pub fn first(self) -> Self {
        self.part(self.delimiters.repetition, 1)
    }

    pub fn component(self, number: usize) -> Self {
        self.first().part(self.delimiters.component, number)
    }

    pub fn subcomponent(self, number: usize) -> Self {
        self.part(self.delimiters.subcomponent, number)
    }

    /// The text of one component.
    pub fn at(self, number: usize) -> Option<String> {
        if self.raw.is_empty() { None } else { self.component(number).text() }
    }

    /// Unescaped and trimmed. `""` is HL7's null.
    pub fn text(self) -> Option<String> {
        if !self.raw.contains(self.delimiters.escape) {
            return filled(self.raw).filter(|text| text != "\"\"");
        }
        let (mut text, mut rest) = (String::new(), self.raw);
        while let Some((before, after)) = rest.split_once(self.delimiters.escape) {
            text.push_str(before);
            let sequence = after.split_once(self.delimiters.escape);
            match sequence.and_then(|(sequence, tail)| Some((self.delimiters.unescaped(sequence)?, tail))) {
                Some((meaning, tail)) => {
                    text.push_str(&meaning);
                    rest = tail;
                }
                None => {
                    text.push(self.delimiters.escape);
                    rest = after;
                }
            }
        }
        filled(&(text + rest)).filter(|text| text != "\"\"")
    }

    fn part(self, mark: char, number: usize) -> Self {
        Self { raw: part(self.raw, mark, number - 1), ..self }
    }
}

/// What `split(mark).nth(at)` gives. Delimiters are ASCII and fields are short, so a plain loop is much faster.
fn part(text: &str, mark: char, at: usize) -> &str {
    let (mut start, mut left) = (0, at);
    for (end, _) in text.bytes().enumerate().filter(|(_, byte)| char::from(*byte) == mark) {
        if left == 0 {
            return &text[start..end];
        }
        (start, left) = (end + 1, left - 1);
    }
    if left == 0 { &text[start..] } else { "" }
}

/// The encoding that MSH-18 names, from HL7's table 0211. UTF-16 and UTF-32 have been decoded by their byte-order mark.
fn character_set(name: &str) -> Result<&'static Encoding, String> {
    let name = name.trim().to_ascii_uppercase();
    let label = match name.as_str() {
        "" | "ASCII" | "ISO IR6" => "utf-8".to_owned(),
        "GB 18030-2000" => "gb18030".to_owned(),
        "KS X 1001" => "euc-kr".to_owned(),
        "BIG-5" => "big5".to_owned(),
        _ if name.starts_with("UNICODE") => "utf-8".to_owned(),
        _ => name.replace("8859/", "iso-8859-"),
    };
    let known = Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding);
    known.ok_or_else(|| "the character set in MSH-18 is not known; name the encoding with --encoding".into())
}
