//! MCP on standard input and output, as a client of a running gateway, so that an agent's host never holds the key.
//!
//! Each line is posted as it was written. rmcp's transports would parse it first, and turn a result of 4.30 into 4.3.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use chartgate_server::limits::JSON_BYTES_MAX;
use rmcp::ErrorData;
use rmcp::model::JsonRpcError;
use rmcp::transport::common::http_header::{HEADER_MCP_METHOD, HEADER_MCP_NAME, HEADER_MCP_PROTOCOL_VERSION};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::endpoint::{self, BadUrl, Endpoint};

pub(super) const PATH: &str = "/mcp";
const TIMEOUT: Duration = Duration::from_secs(120);
/// Above the largest page that a tool gives.
const ANSWER_BYTES_MAX: u64 = 64 << 20;

/// What `chartgate mcp` runs.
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
                    Some(failure(&Value::Null, fault))
                }
                [] => None,
                message => {
                    let parsed: Value = serde_json::from_slice(message).unwrap_or_default();
                    let answer = self.forward(message, &headers(&parsed));
                    answer.unwrap_or_else(|fault| Some(failure(parsed.get("id")?, fault)))
                }
            };
            if let Some(answer) = answer {
                writeln!(output, "{answer}")?;
                output.flush()?;
            }
        }
    }

    fn forward(&self, message: &[u8], headers: &[(&str, &str)]) -> Result<Option<Value>, String> {
        let unreachable = |error| {
            format!("the gateway cannot be reached ({}); check --server, and that it runs", endpoint::failure(&error))
        };
        let mut response = self.0.post(message, headers).map_err(unreachable)?;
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

/// Since revision 2026-07-28, HTTP headers must repeat these parts of a message.
fn headers(message: &Value) -> Vec<(&'static str, &str)> {
    let params = &message["params"];
    let parts = [
        (HEADER_MCP_PROTOCOL_VERSION, &params["_meta"]["io.modelcontextprotocol/protocolVersion"]),
        (HEADER_MCP_METHOD, &message["method"]),
        (HEADER_MCP_NAME, &params["name"]),
    ];
    // No version, method or tool of ours has other characters, so the gateway refuses such a message anyway.
    let fits = |text: &&str| text.len() < 256 && text.bytes().all(|byte| byte.is_ascii_graphic());
    parts.into_iter().filter_map(|(name, value)| Some((name, value.as_str().filter(fits)?))).collect()
}

fn failure(id: &Value, message: String) -> Value {
    json!(JsonRpcError::new(Deserialize::deserialize(id).ok(), ErrorData::internal_error(message, None)))
}
