//! HL7 v2 over MLLP. The protocol has no credentials, so every connection writes under one configured token.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use chartgate_formats::hl7::{Acceptance, acknowledge};
use jiff::Timestamp;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::listen::{ACCEPT_PAUSE, listen};
use crate::{App, StartError, api, limits};

const START: u8 = 0x0b;
const END: u8 = 0x1c;
/// Senders keep a connection open between messages, and connect again when it closes.
const IDLE_MAX: Duration = Duration::from_secs(3600);

pub struct Mllp {
    listener: TcpListener,
    address: SocketAddr,
    token: Arc<str>,
    peers: Vec<IpAddr>,
}

impl Mllp {
    /// Call it inside a Tokio runtime. Only `peers` may connect, or with none, only this machine.
    pub fn bind(address: SocketAddr, token: &str, peers: &[IpAddr]) -> Result<Self, StartError> {
        if peers.is_empty() && !address.ip().to_canonical().is_loopback() {
            return Err(StartError::MllpBeyondLoopback(address));
        }
        let (listener, address) = listen(address).map_err(|error| StartError::MllpListen(address, error))?;
        Ok(Self { listener, address, token: token.into(), peers: peers.iter().map(IpAddr::to_canonical).collect() })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the app stops, and answers the messages that are under way.
    pub async fn run(self, app: App) {
        let mut connections = JoinSet::new();
        while let Some(accepted) = app.0.stop.run_until_cancelled(self.listener.accept()).await {
            while connections.try_join_next().is_some() {}
            match accepted {
                Ok((_, peer)) if !self.peers.is_empty() && !self.peers.contains(&peer.ip().to_canonical()) => {
                    tracing::error!("refused MLLP from {}, which is not a listed peer", peer.ip());
                }
                Ok(_) if connections.len() >= limits::MLLP_CONNECTIONS_MAX => {
                    tracing::error!("refused MLLP: too many connections")
                }
                Ok((stream, _)) => {
                    let (app, token) = (app.clone(), Arc::clone(&self.token));
                    connections.spawn(async move {
                        if let Err(error) = serve_connection(stream, &app, &token).await {
                            tracing::error!("closed an MLLP connection: {error}");
                        }
                    });
                }
                Err(_) => sleep(ACCEPT_PAUSE).await,
            }
        }
        connections.join_all().await;
    }
}

async fn serve_connection(stream: TcpStream, app: &App, token: &str) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut stream, client_timeout) = (BufReader::new(stream), app.0.options.client_timeout);
    loop {
        let next = app.0.stop.run_until_cancelled(timeout(IDLE_MAX, stream.read_u8())).await;
        match next {
            Some(Ok(Ok(START))) => {}
            Some(Ok(Ok(b'\r' | b'\n'))) => continue,
            // Skipping to the next frame would let a web page post one to this port.
            Some(Ok(Ok(_))) => return Err(io::Error::other("what it sent is not MLLP")),
            _ => return Ok(()),
        }
        let mut message = Vec::new();
        let mut bounded = (&mut stream).take(limits::HL7_BYTES_MAX as u64 + 1);
        timeout(client_timeout, bounded.read_until(END, &mut message)).await??;
        let is_whole = message.pop_if(|last| *last == END).is_some();
        let message: Arc<[u8]> = message.into();
        let outcome = match is_whole {
            true => answer(app, token, Arc::clone(&message)).await.map_err(|problem| problem.detail),
            false => Err(format!("the message is cut short, or is larger than {} bytes", limits::HL7_BYTES_MAX).into()),
        };
        let reply = outcome.unwrap_or_else(|why| acknowledge(&message, Acceptance::Rejected, &why, Timestamp::now()));
        timeout(client_timeout, stream.write_all(&[&[START], reply.as_bytes(), &[END, b'\r']].concat())).await??;
        if !is_whole {
            return Err(io::Error::other("a message was cut short or too large"));
        }
    }
}

async fn answer(app: &App, token: &str, message: Arc<[u8]>) -> crate::Result<String> {
    api::receive_hl7(app, app.authenticate(token).await?, message).await
}
