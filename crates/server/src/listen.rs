//! Opening a port, for HTTP or MLLP.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};

/// The wait after a failed accept. Most fail for want of file descriptors, which closing connections give back.
pub(crate) const ACCEPT_PAUSE: Duration = Duration::from_millis(250);
const BACKLOG: u32 = 4096;

/// Why the server cannot start, with the remedy.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// Plain HTTP was asked for on an address that other machines can reach.
    #[error(
        "{0} is not loopback, so tokens and results would cross the network in the clear; \
         give --tls-cert and --tls-key, or --behind-tls-proxy if a proxy in front ends TLS"
    )]
    PlainBeyondLoopback(SocketAddr),
    /// The HTTP port cannot be opened.
    #[error("cannot listen on {0} ({1}); choose another address with --listen")]
    Listen(SocketAddr, io::Error),
    /// MLLP was asked for beyond loopback, with no list of peers.
    #[error("{0} is not loopback, and MLLP has no authentication; name each machine that may send with --mllp-peer")]
    MllpBeyondLoopback(SocketAddr),
    /// The MLLP port cannot be opened.
    #[error("cannot listen on {0} ({1}); choose another address with --mllp")]
    MllpListen(SocketAddr, io::Error),
    /// The certificate or its key cannot be used.
    #[error("{0}")]
    Tls(String),
}

/// Returns the address too, since port 0 takes a free one.
pub(crate) fn listen(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let another program take the port.
    socket.set_reuseaddr(cfg!(not(windows)))?;
    socket.bind(address)?;
    let address = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, address))
}
