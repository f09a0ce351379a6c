//! The options of `chartgate serve` that take HL7 v2 over MLLP.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Context, Result};
use chartgate_server::{App, Mllp, Server};

#[derive(clap::Args)]
#[command(next_help_heading = "HL7 v2 over MLLP")]
pub struct MllpOptions {
    /// Also take results over MLLP on HOST:PORT, or a port on loopback
    #[arg(long, env = "CHARTGATE_MLLP", value_name = "ADDRESS", value_parser = super::serve::address, requires = "mllp_token")]
    mllp: Option<SocketAddr>,
    /// The token that every MLLP connection writes under
    #[arg(long, env = "CHARTGATE_MLLP_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    mllp_token: Option<String>,
    /// A machine that may connect; needed beyond loopback
    #[arg(long, env = "CHARTGATE_MLLP_PEERS", value_name = "IP", value_delimiter = ',', requires = "mllp")]
    mllp_peer: Vec<IpAddr>,
}

impl MllpOptions {
    pub fn attach(&self, server: Server, app: &App) -> Result<Server> {
        let Some((address, token)) = self.mllp.zip(self.mllp_token.as_deref()) else { return Ok(server) };
        app.gateway()
            .credentials()
            .authenticate(token)
            .context("the MLLP token cannot be used; make one with `chartgate token issue`")?;
        let mllp = Mllp::bind(address, token, &self.mllp_peer)?;
        eprintln!("Taking HL7 over MLLP on {}.", mllp.address());
        Ok(server.task(mllp.run(app.clone())))
    }
}
