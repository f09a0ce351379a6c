//! Answers that a client has not read yet. Many clients read nothing until they have sent everything, so answers must
//! never hold up the request. Past a megabyte they go to an unlinked file, under a key that only this request has.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use axum::body::Body;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use crate::limiter::Permit;
use crate::limits::UNREAD_ANSWER_BYTES_MAX;

const MEMORY_BYTES_MAX: usize = 1 << 20;

pub(super) struct Spool {
    queue: Arc<Mutex<Queue>>,
    grown: watch::Sender<()>,
}

struct Queue {
    pieces: VecDeque<Piece>,
    memory_bytes: usize,
    unread_bytes: u64,
    overflow: Option<Overflow>,
    _permit: Permit,
}

enum Piece {
    Memory(Vec<u8>),
    Disk {
        start: u64,
        length: usize,
    },
    /// Breaks off the answer, so that the client cannot take it for a whole one.
    Failure(io::Error),
}

struct Overflow {
    file: File,
    key: LessSafeKey,
}

/// The body gives what is pushed, and ends when the spool is dropped. `permit` is held until both are gone.
pub(super) fn open(permit: Permit) -> (Spool, Body) {
    let (grown, watcher) = watch::channel(());
    let queue = Queue { pieces: VecDeque::new(), memory_bytes: 0, unread_bytes: 0, overflow: None, _permit: permit };
    let queue = Arc::new(Mutex::new(queue));
    let pieces = futures_util::stream::unfold((Arc::clone(&queue), watcher), |(queue, mut watcher)| async move {
        loop {
            let shared = Arc::clone(&queue);
            if let Some(piece) = on_disk(move || shared.lock().pop()).await.transpose() {
                return Some((piece, (queue, watcher)));
            }
            watcher.changed().await.ok()?;
        }
    });
    (Spool { queue, grown }, Body::from_stream(pieces))
}

impl Spool {
    /// False once no more can be kept, or no one is left to read it.
    pub async fn push(&mut self, text: Vec<u8>) -> bool {
        let queue = Arc::clone(&self.queue);
        let failure = on_disk(move || queue.lock().push(text)).await.err();
        let kept = failure.is_none();
        self.queue.lock().pieces.extend(failure.map(Piece::Failure));
        self.grown.send(()).is_ok() && kept
    }
}

async fn on_disk<T: Send + 'static>(job: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    spawn_blocking(job).await?
}

impl Queue {
    fn push(&mut self, text: Vec<u8>) -> io::Result<()> {
        self.unread_bytes += text.len() as u64;
        let piece = if self.unread_bytes > UNREAD_ANSWER_BYTES_MAX {
            return Err(io::ErrorKind::QuotaExceeded.into());
        } else if self.memory_bytes < MEMORY_BYTES_MAX {
            self.memory_bytes += text.len();
            Piece::Memory(text)
        } else {
            self.overflow()?.append(text)?
        };
        self.pieces.push_back(piece);
        Ok(())
    }

    fn pop(&mut self) -> io::Result<Option<Vec<u8>>> {
        let text = match self.pieces.pop_front() {
            None => return Ok(None),
            Some(Piece::Failure(error)) => return Err(error),
            Some(Piece::Disk { start, length }) => self.overflow()?.read(start, length)?,
            Some(Piece::Memory(text)) => {
                self.memory_bytes -= text.len();
                text
            }
        };
        self.unread_bytes -= text.len() as u64;
        if self.pieces.is_empty() {
            self.overflow = None;
        }
        Ok(Some(text))
    }

    fn overflow(&mut self) -> io::Result<&mut Overflow> {
        let overflow = self.overflow.take().map_or_else(Overflow::new, Ok)?;
        Ok(self.overflow.insert(overflow))
    }
}

impl Overflow {
    fn new() -> io::Result<Self> {
        let mut secret = [0; 32];
        aws_lc_rs::rand::fill(&mut secret).map_err(io::Error::other)?;
        let key = UnboundKey::new(&AES_256_GCM, &secret).map_err(io::Error::other)?;
        Ok(Self { file: tempfile::tempfile()?, key: LessSafeKey::new(key) })
    }

    fn append(&mut self, mut text: Vec<u8>) -> io::Result<Piece> {
        let start = self.file.seek(SeekFrom::End(0))?;
        self.key.seal_in_place_append_tag(nonce(start), Aad::empty(), &mut text).map_err(io::Error::other)?;
        self.file.write_all(&text)?;
        Ok(Piece::Disk { start, length: text.len() })
    }

    fn read(&mut self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut text = vec![0; length];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut text)?;
        let opened = self.key.open_in_place(nonce(start), Aad::empty(), &mut text).map_err(io::Error::other)?.len();
        text.truncate(opened);
        Ok(text)
    }
}

/// The file only grows, so no two pieces under one key start at the same offset.
fn nonce(start: u64) -> Nonce {
    let mut bytes = [0; 12];
    bytes[4..].copy_from_slice(&start.to_be_bytes());
    Nonce::assume_unique_for_key(bytes)
}
