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

use crate::observe::Site;
use crate::patience::Timed;
use crate::{Tls, limits};

const LINGER: Duration = Duration::from_secs(5);

/// A connection's failures are its client's, and there is no one to tell of them.
pub(crate) async fn serve(mut stream: TcpStream, tls: Option<Tls>, site: &Site) {
    let (patience, stop) = (site.app.0.options.client_timeout, &site.app.0.stop);
    let _ = stream.set_nodelay(true);
    let timed = Timed::new(&mut stream, patience);
    match tls {
        None => converse(timed, site).await,
        Some(Tls(acceptor)) => match stop.run_until_cancelled(timeout(patience, acceptor.accept(timed))).await {
            Some(Ok(Ok(secured))) => Box::pin(converse(secured, site)).await,
            _ => return,
        },
    }
    // Closing with unread input resets the connection, and a client that is still sending would never see its refusal.
    stop.run_until_cancelled(timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink()))).await;
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, site: &Site) {
    let patience = site.app.0.options.client_timeout;
    let service = service_fn(|request: hyper::Request<Incoming>| async move {
        Ok::<_, Infallible>(site.answer(request.map(|body| Body::new(Timed::new(body, patience)))).await)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(patience)
            .max_header_size(limits::HEADER_BYTES_MAX)
            .max_buf_size(limits::HEADER_BYTES_MAX)
            // A request runs to its end, and is logged, even if its client stops sending or goes away.
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service)
    );
    // A token of its own, so that connections do not contend for one lock.
    if site.app.0.stop.child_token().run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
