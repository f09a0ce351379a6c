//! An input file that can be read more than once. It is decompressed, decoded and identified by its content.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// The most that is held in memory as one piece: a line, a resource, a message or a workbook.
pub const PIECE_BYTES_MAX: usize = 64 << 20;
/// A pipe cannot be read twice, so it is held in memory.
const PIPE_BYTES_MAX: usize = 1 << 30;
const PIPE_PART_BYTES: u64 = 16 << 20;
const HEAD_BYTES: usize = 256 << 10;

pub struct Input {
    bytes: Bytes,
    size: u64,
    position: Arc<AtomicU64>,
}

enum Bytes {
    File(PathBuf),
    /// Kept in parts, because growing a single buffer briefly needs twice its size.
    Memory(Vec<Arc<[u8]>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    JsonLines,
    Json,
    Hl7,
    Table,
    Workbook,
}

pub(crate) struct Opened {
    pub format: Format,
    pub reader: Box<dyn BufRead>,
}

impl Input {
    pub fn path(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            Ok(Self { bytes: Bytes::File(path.to_owned()), size: metadata.len(), position: Arc::default() })
        } else {
            Self::pipe(file)
        }
    }

    pub fn pipe(pipe: impl Read) -> io::Result<Self> {
        let (mut pipe, mut parts, mut part) = (pipe.take(PIPE_BYTES_MAX as u64 + 1), Vec::new(), Vec::new());
        while pipe.by_ref().take(PIPE_PART_BYTES).read_to_end(&mut part)? > 0 {
            parts.push(Arc::from(part.as_slice()));
            part.clear();
        }
        match pipe.limit() {
            0 => Err(too_large("it", PIPE_BYTES_MAX, "save it as a file first")),
            _ => Ok(Self::parts(parts)),
        }
    }

    pub fn bytes(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::parts(vec![bytes.into()])
    }

    fn parts(parts: Vec<Arc<[u8]>>) -> Self {
        let size = parts.iter().map(|part| part.len() as u64).sum();
        Self { size, bytes: Bytes::Memory(parts), position: Arc::default() }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// How many of its bytes have been imported so far.
    pub fn position(&self) -> u64 {
        self.position.load(Ordering::Relaxed)
    }

    /// Opens it from the start. Text is converted to UTF-8 if it has a byte-order mark or `encoding` is given. With
    /// `counted`, reading advances [`Self::position`].
    pub(crate) fn open(&self, encoding: Option<&'static Encoding>, counted: bool) -> io::Result<Opened> {
        let position = if counted { self.position.clone() } else { Arc::default() };
        position.store(0, Ordering::Relaxed);
        let stored: Box<dyn Read> = match &self.bytes {
            Bytes::File(path) => Box::new(File::open(path)?),
            Bytes::Memory(parts) => {
                let end: Box<dyn Read> = Box::new(io::empty());
                parts.iter().rfold(end, |rest, part| Box::new(Cursor::new(Arc::clone(part)).chain(rest)))
            }
        };
        let (magic, stored) = peek(Box::new(Counted { inner: stored, position }), 2)?;
        let unpacked = if magic == [0x1f, 0x8b] { Box::new(MultiGzDecoder::new(stored)) } else { stored };
        let (magic, unpacked) = peek(unpacked, 5)?;
        let refuse = |why: &str| Err(io::Error::new(io::ErrorKind::InvalidData, why));
        match magic.as_slice() {
            [b'P', b'K', 3, 4, ..] => return Ok(Opened::new(Format::Workbook, unpacked)),
            b"%PDF-" | [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => {
                return refuse("it is a report, not a data file; use `chartgate ingest`");
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return refuse("it is an .xls workbook or has a password; save it as .xlsx or CSV without one");
            }
            _ => {}
        }
        let mut decoding = DecodeReaderBytesBuilder::new();
        decoding.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        let (head, text) = peek(Box::new(decoding.build(unpacked)), HEAD_BYTES)?;
        match head.trim_ascii_start() {
            [] => refuse("it is empty"),
            [b'<', ..] => refuse("it is XML or HTML; export FHIR as JSON, or the table as CSV"),
            [b'`', b'`', b'`', ..] => refuse("it starts with a Markdown code fence; remove the lines with ```"),
            start => Ok(Opened::new(text_format(start), text)),
        }
    }
}

impl Opened {
    fn new(format: Format, reader: Box<dyn Read>) -> Self {
        Self { format, reader: Box::new(BufReader::with_capacity(HEAD_BYTES, reader)) }
    }
}

/// Reads everything, or fails with `remedy` if there is more than `limit` bytes.
pub(crate) fn whole(reader: impl Read, limit: usize, remedy: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_large("it", limit, remedy)) } else { Ok(bytes) }
}

pub(crate) fn too_large(what: &str, limit: usize, remedy: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{what} is larger than {} MiB; {remedy}", limit >> 20))
}

pub(crate) const NOT_UTF8: &str = "it is not UTF-8; name its encoding, as in --encoding windows-1252";

/// Lines that end in LF, CR or both.
pub(crate) struct Lines<R> {
    reader: R,
    line: Vec<u8>,
    number: u64,
    after_return: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, line: Vec::new(), number: 0, after_return: false }
    }

    pub fn next(&mut self) -> io::Result<Option<(u64, &[u8])>> {
        self.line.clear();
        loop {
            let buffer = self.reader.fill_buf()?;
            if std::mem::take(&mut self.after_return) && buffer.first() == Some(&b'\n') {
                self.reader.consume(1);
                continue;
            }
            if buffer.is_empty() && self.line.is_empty() {
                return Ok(None);
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let (length, finished) = (end.unwrap_or(buffer.len()), end.is_some() || buffer.is_empty());
            if self.line.len() + length > PIECE_BYTES_MAX {
                return Err(too_large(&format!("line {}", self.number + 1), PIECE_BYTES_MAX, "the rest was not read"));
            }
            self.line.extend_from_slice(&buffer[..length]);
            self.after_return = buffer.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if finished {
                self.number += 1;
                return Ok(Some((self.number, &self.line)));
            }
        }
    }
}

fn text_format(start: &[u8]) -> Format {
    let opens_object = |line: &[u8]| line.starts_with(b"{");
    let mut lines = start.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.trim_ascii().is_empty());
    let (first, second) = (lines.next().unwrap_or_default(), lines.next());
    let is_header = |line: &[u8]| match line.strip_prefix(b"\x0b").unwrap_or(line) {
        [b'M', b'S', b'H', mark, next, ..] | [b'F' | b'B', b'H', b'S', mark, next, ..] => {
            mark.is_ascii_punctuation() && next.is_ascii_punctuation()
        }
        _ => false,
    };
    let is_whole = || serde_json::from_slice::<serde::de::IgnoredAny>(first).is_ok();
    let opens_array = first.starts_with(b"[") && matches!(start[1..].trim_ascii_start(), [] | [b'{' | b']', ..]);
    if opens_array {
        Format::Json
    } else if opens_object(first) {
        // A damaged first line must not stop the file from being read as JSON Lines.
        let next_is_whole = second.is_some_and(|line| opens_object(line) && line.trim_ascii_end().ends_with(b"}"));
        let continues = matches!(first.trim_ascii_end().last(), Some(b'[' | b':'));
        if (next_is_whole && !continues) || (second.is_some() && is_whole()) { Format::JsonLines } else { Format::Json }
    } else if is_header(first) || second.is_some_and(is_header) {
        Format::Hl7
    } else if second.is_some_and(opens_object) {
        Format::JsonLines
    } else {
        Format::Table
    }
}

fn peek(mut reader: Box<dyn Read>, length: usize) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut head = Vec::new();
    reader.by_ref().take(length as u64).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

struct Counted {
    inner: Box<dyn Read>,
    position: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.position.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}
