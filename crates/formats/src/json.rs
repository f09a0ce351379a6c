//! Splits JSON into its objects as a stream, without holding a whole file, array or bundle in memory.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::Place;
use crate::input::{Format, Lines, NOT_UTF8, Opened, PIECE_BYTES_MAX, too_large};

pub(crate) enum Piece<'a> {
    /// A write or a resource.
    Object(&'a str),
    /// An entry of the bundle with this number.
    Entry(u64, &'a str),
    /// What the bundle with this number holds besides its entries.
    Bundle(u64, &'a str),
    Damaged(&'a str),
}

pub(crate) type Each<'a> = dyn FnMut(Place, Piece<'_>) -> io::Result<()> + 'a;

pub(crate) fn split(opened: Opened, each: &mut Each<'_>) -> io::Result<()> {
    let pending_bytes = Cell::new(0);
    let mut splitter = Splitter { each, pending_bytes: &pending_bytes, entries: 0, bundles: 0, failure: None };
    if opened.format == Format::JsonLines {
        return splitter.lines(opened.reader);
    }
    let mut reader = BufReader::new(Bounded { inner: opened.reader, pending_bytes: &pending_bytes });
    let mut json = serde_json::Deserializer::from_reader(&mut reader);
    while json.end().is_err() {
        if let Err(error) = (&mut splitter).deserialize(&mut json) {
            return Err(splitter.failure.unwrap_or_else(|| match error.is_io() {
                true => error.into(),
                false => io::Error::new(
                    io::ErrorKind::InvalidData,
                    format!("{}; the rest was not read", JsonError::from(error)),
                ),
            }));
        }
    }
    Ok(())
}

/// The same JSON on one line.
pub(crate) fn one_line(json: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_none() {
        return json.into();
    }
    let (mut quoted, mut escaped) = (false, false);
    let mut line = json.to_owned();
    line.retain(|character| {
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        quoted || !character.is_ascii_whitespace()
    });
    line.into()
}

struct Splitter<'a, 'e> {
    each: &'a mut Each<'e>,
    /// Bytes read since the last piece was emitted.
    pending_bytes: &'a Cell<usize>,
    entries: u64,
    bundles: u64,
    failure: Option<io::Error>,
}

impl Splitter<'_, '_> {
    fn lines(&mut self, reader: impl BufRead) -> io::Result<()> {
        let mut lines = Lines::new(reader);
        while let Some((number, line)) = lines.next()? {
            match str::from_utf8(line).map(str::trim) {
                Ok("") => {}
                Ok(line) => (self.each)(Place::Line(number), Piece::Object(line))?,
                Err(_) => (self.each)(Place::Line(number), Piece::Damaged(NOT_UTF8))?,
            }
        }
        Ok(())
    }

    fn emit<E: de::Error>(&mut self, piece: Piece<'_>) -> Result<(), E> {
        self.pending_bytes.set(0);
        let place = if let Piece::Bundle(..) = piece {
            Place::File
        } else {
            self.entries += 1;
            Place::Entry(self.entries)
        };
        (self.each)(place, piece).map_err(|failure| {
            self.failure = Some(failure);
            E::custom("stopped")
        })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Splitter<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Splitter<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        while let Some(object) = array.next_element::<Box<RawValue>>()? {
            self.emit(Piece::Object(&one_line(object.get())))?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let (mut members, mut may_be_bundle, entries_before) = (Vec::new(), true, self.entries);
        self.bundles += 1;
        while let Some(key) = object.next_key::<String>()? {
            if key == "entry" && may_be_bundle {
                object.next_value_seed(Entries(&mut *self))?;
            } else {
                let value: Box<RawValue> = object.next_value()?;
                may_be_bundle &= key != "resourceType" || value.get() == "\"Bundle\"";
                members.push(format!("{}:{}", serde_json::Value::from(key), one_line(value.get())));
            }
        }
        let rest = format!("{{{}}}", members.join(","));
        let is_bundle = self.entries > entries_before;
        self.emit(if is_bundle { Piece::Bundle(self.bundles, &rest) } else { Piece::Object(&rest) })
    }
}

struct Entries<'s, 'a, 'e>(&'s mut Splitter<'a, 'e>);

impl<'de> DeserializeSeed<'de> for Entries<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Entries<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an array of entries")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        while let Some(entry) = array.next_element::<Box<RawValue>>()? {
            self.0.emit(Piece::Entry(self.0.bundles, &one_line(entry.get())))?;
        }
        Ok(())
    }
}

struct Bounded<'a, R> {
    inner: R,
    pending_bytes: &'a Cell<usize>,
}

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.pending_bytes.get() > PIECE_BYTES_MAX {
            return Err(too_large("one JSON object", PIECE_BYTES_MAX, "the rest was not read"));
        }
        let length = self.inner.read(buffer)?;
        self.pending_bytes.set(self.pending_bytes.get() + length);
        Ok(length)
    }
}

/// Why JSON could not be read. It never repeats any of the JSON, so it is safe to log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JsonError {
    #[error("it is not a JSON object")]
    NotAnObject,
    #[error("the JSON is cut short at {0}")]
    CutShort(TextPosition),
    #[error("an element is repeated or has the wrong type at {0}")]
    WrongShape(TextPosition),
    #[error("at {0} {NOT_UTF8}")]
    NotUtf8(TextPosition),
    #[error("it is not valid JSON at {0}")]
    Syntax(TextPosition),
}

/// A place in a text. Both numbers start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextPosition {
    pub line: usize,
    pub column: usize,
}

impl From<serde_json::Error> for JsonError {
    fn from(error: serde_json::Error) -> Self {
        let at = TextPosition { line: error.line(), column: error.column() };
        if error.is_eof() {
            Self::CutShort(at)
        } else if error.is_data() {
            Self::WrongShape(at)
        } else if error.to_string().starts_with("invalid unicode") {
            Self::NotUtf8(at)
        } else {
            Self::Syntax(at)
        }
    }
}

impl From<JsonError> for String {
    fn from(error: JsonError) -> Self {
        error.to_string()
    }
}

impl fmt::Display for TextPosition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            1 => write!(out, "column {}", self.column),
            line => write!(out, "line {line}, column {}", self.column),
        }
    }
}
