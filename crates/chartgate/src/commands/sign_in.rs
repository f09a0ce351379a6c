//! `chartgate sign-in`, and the part of `serve` that is the pages.

use std::io::{IsTerminal, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::Result;
use chartgate_core::{Caller, Role};
use chartgate_gateway::{Gateway, Grant, SIGN_IN_LIFETIME};
use chartgate_server::Server;
use chartgate_web::{Origin, Site, sign_in_link};

use crate::output;
use crate::store::Globals;

#[derive(clap::Args)]
pub struct SignIn {
    /// Sign in as a reviewer with this name, and not as the operator
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// Sign in as a reviewer who sees only this patient
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Sign in as a reviewer who sees only this tenant's patients
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    #[command(flatten)]
    pages: Pages,
}

#[derive(clap::Args)]
pub struct Pages {
    /// The address that browsers use, such as https://records.example.org [default: the server's own]
    #[arg(long, env = "CHARTGATE_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Origin>,
}

impl SignIn {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let gateway = globals.open()?;
        let (patient, namespace) = (self.patient.clone(), self.namespace.clone());
        let name = self.reviewer.as_deref().or((patient.is_some() || namespace.is_some()).then_some("reviewer"));
        let grant = name.map(|name| Grant { patient, namespace, ..Grant::new(name, Role::Reviewer) });
        let code = gateway.credentials().sign_in_code(&globals.operator(), grant.as_ref(), SIGN_IN_LIFETIME)?;
        let last_served = || std::fs::read_to_string(address_file(globals)?).ok()?.parse().ok();
        let origin = match self.pages.public_url.clone().or_else(last_served) {
            Some(origin) => origin,
            None => format!("http://{}", super::serve::USUAL_ADDRESS).parse()?,
        };
        let link = sign_in_link(&origin, &code.token);
        if globals.json {
            output::write_json_line(out, &serde_json::json!({ "link": link, "expires": code.caller.expires }))?;
        } else {
            eprintln!("This link works once, within the hour, while `chartgate serve` runs:");
            writeln!(out, "{link}")?;
        }
        Ok(true)
    }
}

impl Pages {
    /// Adds the pages to a server, and says how to get in.
    pub fn attach(&self, server: Server, secure: bool, gateway: &Gateway, globals: &Globals) -> Result<Server> {
        let origin = match &self.public_url {
            Some(origin) => origin.clone(),
            None => own_origin(&server)?,
        };
        if let Some(file) = address_file(globals) {
            std::fs::write(file, origin.to_string())?;
        }
        // Anywhere but on a terminal, standard error is a log, and the link is a credential.
        if gateway.store().created() && std::io::stderr().is_terminal() {
            eprintln!(
                "Open this link, which works once, to sign in:\n{}\n",
                link(gateway, &globals.operator(), &origin)?
            );
        } else if !globals.json {
            eprintln!("`chartgate sign-in` gives a link to the pages.");
        }
        Ok(server.with_pages(chartgate_web::router(Site { public: self.public_url.clone(), secure }), origin))
    }
}

pub fn link(gateway: &Gateway, operator: &Caller, origin: &Origin) -> Result<String> {
    Ok(sign_in_link(origin, &gateway.credentials().sign_in_code(operator, None, SIGN_IN_LIFETIME)?.token))
}

/// No browser can open `0.0.0.0`.
pub fn own_origin(server: &Server) -> Result<Origin> {
    let bound = server.address();
    let usable =
        if bound.ip().is_unspecified() { SocketAddr::from((Ipv4Addr::LOCALHOST, bound.port())) } else { bound };
    Ok(server.url().replace(&bound.to_string(), &usable.to_string()).parse()?)
}

/// Where `serve` notes its address for `sign-in`. A PostgreSQL store has no folder, and may have many servers.
fn address_file(globals: &Globals) -> Option<PathBuf> {
    let config = globals.config().ok().filter(|config| config.database.is_none())?;
    Some(config.data_dir.join("address"))
}
