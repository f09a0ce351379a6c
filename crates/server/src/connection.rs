//! One client's connection, from its handshake to its close.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use axum::body::Body;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::dispatch::Dispatcher;
use crate::timeouts::Timed;
use crate::{Tls, limits};

const LINGER: Duration = Duration::from_secs(5);

/// Errors are not logged: they only mean that the client went away or misbehaved.
pub(crate) async fn serve(mut stream: TcpStream, tls: Option<Tls>, dispatcher: &Dispatcher) {
    let (client_timeout, stop) = (dispatcher.app.0.options.client_timeout, &dispatcher.app.0.stop);
    let _ = stream.set_nodelay(true);
    let timed = Timed::new(&mut stream, client_timeout);
    match tls {
        None => serve_http(timed, dispatcher).await,
        Some(Tls(acceptor)) => match stop.run_until_cancelled(timeout(client_timeout, acceptor.accept(timed))).await {
            Some(Ok(Ok(secured))) => Box::pin(serve_http(secured, dispatcher)).await,
            _ => return,
        },
    }
    // Closing with unread input resets the connection, and a client that is still sending would never see its refusal.
    stop.run_until_cancelled(timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink()))).await;
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Unpin, dispatcher: &Dispatcher) {
    let client_timeout = dispatcher.app.0.options.client_timeout;
    let service = service_fn(|request: hyper::Request<Incoming>| async move {
        Ok::<_, Infallible>(dispatcher.handle(request.map(|body| Body::new(Timed::new(body, client_timeout)))).await)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(client_timeout)
            .max_header_size(limits::HEADER_BYTES_MAX)
            .max_buf_size(limits::HEADER_BYTES_MAX)
            // A request runs to its end, and is logged, even if its client stops sending or goes away.
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service)
    );
    // A child token, so that connections do not all contend for the lock of the server's one.
    if dispatcher.app.0.stop.child_token().run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
