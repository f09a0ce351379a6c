//! MCP on standard input and output, as a client of a running gateway, so that an agent's host never holds the key.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use chartgate_server::limits::JSON_BYTES_MAX;
use serde_json::Value;

use super::PATH;
use super::protocol::{INTERNAL_ERROR, failure};
use crate::endpoint::{self, BadUrl, Endpoint};

const TIMEOUT: Duration = Duration::from_secs(120);
/// Above the largest page that a tool gives.
const ANSWER_BYTES_MAX: u64 = 64 << 20;

pub struct Relay(Endpoint);

impl Relay {
    /// `server` is the gateway's address, with or without `/mcp`.
    pub fn new(server: &str, token: &str) -> Result<Self, BadUrl> {
        Endpoint::new(server, |base| format!("{}{PATH}", base.trim_end_matches(PATH)), Some(token), TIMEOUT).map(Self)
    }

    /// Until the input ends. A request that the gateway does not answer gets an error, and the next is still tried.
    pub fn run(&self, mut input: impl BufRead, output: &mut impl Write) -> io::Result<()> {
        loop {
            let mut line = Vec::new();
            if input.by_ref().take(JSON_BYTES_MAX as u64 + 1).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            let answer = match line.trim_ascii() {
                _ if line.len() > JSON_BYTES_MAX => {
                    if !line.ends_with(b"\n") {
                        input.skip_until(b'\n')?;
                    }
                    let fault = format!("a message has at most {JSON_BYTES_MAX} bytes");
                    Some(failure(&Value::Null, INTERNAL_ERROR, &fault))
                }
                [] => None,
                message => self.forward(message).unwrap_or_else(|fault| {
                    let request: Value = serde_json::from_slice(message).ok()?;
                    Some(failure(request.get("id")?, INTERNAL_ERROR, &fault))
                }),
            };
            if let Some(answer) = answer {
                writeln!(output, "{answer}")?;
                output.flush()?;
            }
        }
    }

    fn forward(&self, message: &[u8]) -> Result<Option<Value>, String> {
        let unreachable = |error| {
            format!("the gateway cannot be reached ({}); check --server, and that it runs", endpoint::failure(&error))
        };
        let mut response = self.0.post(message).map_err(unreachable)?;
        let body = response.body_mut().with_config().limit(ANSWER_BYTES_MAX).read_to_vec().map_err(unreachable)?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        match response.status().as_u16() {
            202 => Ok(None),
            _ if answer.get("jsonrpc").is_some() => Ok(Some(answer)),
            status => {
                let detail = answer["detail"].as_str().unwrap_or("check that --server names a chartgate server");
                Err(format!("the gateway answered {status}: {detail}"))
            }
        }
    }
}
