//! Gives up on clients that stall or trickle, whether they are sending or reading.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::BoxError;
use axum::body::{Bytes, HttpBody};
use hyper::body::{Frame, Incoming, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};

/// The time that one byte gives back, so a client must keep up a kilobyte a second.
const CREDIT_PER_BYTE: Duration = Duration::from_millis(1);

#[derive(Debug, thiserror::Error)]
#[error("the client is too slow")]
pub(crate) struct Stalled;

/// A request's body or a connection's stream, with a time limit. Waiting for the client uses time up,
/// and each byte gives some back.
pub(crate) struct Timed<T> {
    inner: T,
    time_left: Duration,
    timeout: Duration,
    waiting: Option<Pin<Box<Sleep>>>,
}

impl<T> Timed<T> {
    pub fn new(inner: T, timeout: Duration) -> Self {
        Self { inner, time_left: timeout, timeout, waiting: None }
    }

    fn has_timed_out(&mut self, context: &mut Context<'_>) -> bool {
        self.waiting.get_or_insert_with(|| Box::pin(sleep(self.time_left))).as_mut().poll(context).is_ready()
    }

    fn progressed(&mut self, bytes: usize) {
        if let Some(waiting) = self.waiting.take() {
            self.time_left = waiting.deadline().saturating_duration_since(Instant::now());
        }
        let credit = CREDIT_PER_BYTE.saturating_mul(bytes.try_into().unwrap_or(u32::MAX));
        self.time_left = self.timeout.min(self.time_left + credit);
    }

    fn wrote(&mut self, context: &mut Context<'_>, outcome: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        match outcome {
            Poll::Pending if self.has_timed_out(context) => return Poll::Ready(Err(io::Error::other(Stalled))),
            Poll::Ready(Ok(bytes)) => self.progressed(bytes),
            _ => {}
        }
        outcome
    }
}

impl HttpBody for Timed<Incoming> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let outcome = Pin::new(&mut self.inner).poll_frame(context);
        match &outcome {
            Poll::Pending if self.has_timed_out(context) => return Poll::Ready(Some(Err(Stalled.into()))),
            Poll::Ready(Some(Ok(frame))) => self.progressed(frame.data_ref().map_or(0, Bytes::len)),
            _ => {}
        }
        outcome.map_err(Into::into)
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}

/// Reading is not timed here: a client sends nothing while it waits for its answer.
impl<S: AsyncRead + Unpin> AsyncRead for Timed<S> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_read(context, into)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Timed<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.as_mut().poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let outcome = match slices {
            [bytes] => Pin::new(&mut self.inner).poll_write(context, bytes),
            _ => Pin::new(&mut self.inner).poll_write_vectored(context, slices),
        };
        self.wrote(context, outcome)
    }

    fn is_write_vectored(&self) -> bool {
        self.inner.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_shutdown(context)
    }
}
