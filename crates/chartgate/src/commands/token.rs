//! `chartgate token`: credentials for the server.

use std::io::Write;

use anyhow::{Context, Result};
use chartgate_core::Role;
use chartgate_gateway::{CredentialInfo, Grant};
use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::output::{self, Table};
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Token {
    /// Print a new bearer token. It is shown this once
    Issue(Holder),
    /// Trust an Ed25519 public key to sign envelopes for a source
    AddKey {
        #[command(flatten)]
        holder: Holder,
        /// The key's 32 bytes, in hex
        #[arg(long, value_name = "HEX")]
        public_key: String,
    },
    /// List tokens and signing keys
    List,
    /// Stop a token or key at once, with every token that it minted
    Revoke { credential: u64 },
}

#[derive(clap::Args)]
pub struct Holder {
    /// The name that its writes are recorded, and recalled, under
    #[arg(long, value_name = "NAME")]
    source: String,
    /// authoritative, filer, curated, untrusted, reviewer or admin
    #[arg(long)]
    role: Role,
    /// Bind it to one patient, as curated and untrusted ones must be
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Confine it to one tenant: the patients whose identifiers have this authority
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// How long it lasts, such as 15m, 12h or 90d [default: until it is revoked]
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    expires_in: Option<SignedDuration>,
}

impl Token {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let gateway = if matches!(self, Self::Issue(_) | Self::AddKey { .. }) {
            globals.open_or_create()
        } else {
            globals.open()
        }?;
        let caller = globals.operator();
        match self {
            Self::Issue(holder) => {
                let issued = gateway.issue(&caller, &holder.grant())?;
                if globals.json {
                    output::write_json_line(out, &issued)?;
                } else {
                    writeln!(out, "{}", issued.token)?;
                }
            }
            Self::AddKey { holder, public_key } => {
                let key = hex::decode(public_key)
                    .ok()
                    .and_then(|key| key.try_into().ok())
                    .context("a public key is 64 hexadecimal digits")?;
                let kid = gateway
                    .credentials()
                    .add_signing_key(&caller, &holder.grant(), key)?
                    .credential
                    .unwrap_or_default()
                    .to_string();
                if globals.json {
                    output::write_json_line(
                        out,
                        &serde_json::json!({"kid": kid, "iss": holder.source, "aud": gateway.store().id()}),
                    )?;
                } else {
                    writeln!(
                        out,
                        "Sign its envelopes with:\n    kid  {kid}\n    iss  {}\n    aud  {}",
                        output::printable(&holder.source),
                        gateway.store().id()
                    )?;
                }
            }
            Self::List => output::list(
                globals.json,
                out,
                &gateway.credentials().list(&caller)?,
                "No credential has been issued.",
                table,
            )?,
            Self::Revoke { credential } => {
                gateway.credentials().revoke(&caller, *credential)?;
                eprintln!("Credential {credential} is revoked.");
            }
        }
        Ok(true)
    }
}

impl Holder {
    fn grant(&self) -> Grant {
        Grant {
            patient: self.patient.clone(),
            namespace: self.namespace.clone(),
            lifetime: self.expires_in,
            ..Grant::new(&self.source, self.role)
        }
    }
}

fn lifetime(text: &str) -> Result<SignedDuration, &'static str> {
    let span = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    span.map_err(|_| "a lifetime looks like 15m, 12h or 90d")
}

fn table(credentials: &[CredentialInfo]) -> Table {
    let mut table = Table::new(&["Credential", "Source", "Role", "Patient", "Kind", "Expires", "Live"]);
    for CredentialInfo { caller, signs, live, .. } in credentials {
        let cells: [&str; _] = [
            &caller.credential.unwrap_or_default().to_string(),
            &caller.source,
            caller.role.as_str(),
            caller.patient.as_deref().unwrap_or("any"),
            if *signs { "key" } else { "token" },
            &caller.expires.map_or("never".into(), output::moment),
            if *live { "yes" } else { "no" },
        ];
        table.push(&cells, &[]);
    }
    table
}
