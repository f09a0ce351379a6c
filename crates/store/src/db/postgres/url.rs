//! A database URL, with the parameters that the driver does not know: `schema`, and libpq's for TLS.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::StoreError;
use crate::error::Result;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a server may be silent before its connection is given up.
const TCP_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) struct Target {
    pub config: tokio_postgres::Config,
    pub tls: MakeRustlsConnect,
    pub schema: String,
}

impl Target {
    pub fn parse(url: &str) -> Result<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(invalid("it must look like postgres://user@host/database"));
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut schema, mut mode, mut roots, mut others) = ("chartgate", None, None, Vec::new());
        let (mut certificate, mut key) = (None, None);
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("schema", value)) => schema = value,
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => roots = Some(value).filter(|path| *path != "system"),
                Some(("sslcert", value)) => certificate = Some(value),
                Some(("sslkey", value)) => key = Some(value),
                _ => others.push(parameter),
            }
        }
        if schema.is_empty() || !schema.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
            return Err(invalid("`schema` takes lower-case letters, digits and underscores"));
        }
        let config = format!("{base}?{}", others.join("&")).parse::<tokio_postgres::Config>();
        let mut config = config.map_err(|error| invalid(&super::convert::cause(&error)))?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let encrypted = match mode {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            // Falling back to plain text would let anyone on the path choose it.
            None | Some("prefer" | "allow") => roots.or(certificate).is_some() || !is_local(&config),
            Some(_) => return Err(invalid("`sslmode` takes verify-full or disable")),
        };
        config.ssl_mode(if encrypted { SslMode::Require } else { SslMode::Disable });
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        config.tcp_user_timeout(TCP_TIMEOUT).keepalives_idle(TCP_TIMEOUT / 2).keepalives_interval(TCP_TIMEOUT / 10);
        let roots = if encrypted { trusted(roots)? } else { RootCertStore::empty() };
        let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        let tls = tls.with_safe_default_protocol_versions().map_err(|error| invalid(&error.to_string()))?;
        let tls = tls.with_root_certificates(roots);
        let tls = match (certificate, key) {
            (None, None) => tls.with_no_client_auth(),
            (None, Some(_)) => return Err(invalid("`sslkey` needs `sslcert`")),
            (Some(certificate), key) => {
                let (chain, path) = (certificates("sslcert", certificate)?, decoded(key.unwrap_or(certificate)));
                let key = PrivateKeyDer::from_pem_file(&path);
                let key = key.map_err(|error| invalid(&format!("`sslkey` must name a key, and {path}: {error}")))?;
                tls.with_client_auth_cert(chain, key).map_err(|error| invalid(&format!("`sslcert`: {error}")))?
            }
        };
        Ok(Self { config, tls: MakeRustlsConnect::new(tls), schema: schema.to_owned() })
    }
}

fn is_local(config: &tokio_postgres::Config) -> bool {
    let is_remote = |host: &Host| matches!(host, Host::Tcp(name) if name != "localhost" && !name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()));
    !config.get_hosts().iter().any(is_remote) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

/// The authorities in a PEM file, or else the operating system's.
fn trusted(path: Option<&str>) -> Result<RootCertStore> {
    let found = match path {
        None => rustls_native_certs::load_native_certs().certs,
        Some(path) => certificates("sslrootcert", path)?,
    };
    let mut roots = RootCertStore::empty();
    match roots.add_parsable_certificates(found) {
        (0, _) => Err(invalid("no trusted certificate was found; name a PEM file with `sslrootcert`")),
        _ => Ok(roots),
    }
}

fn certificates(parameter: &str, path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let path = decoded(path);
    let found = CertificateDer::pem_file_iter(&path).and_then(Iterator::collect);
    found.map_err(|error| invalid(&format!("`{parameter}` names {path}: {error}")))
}

fn decoded(value: &str) -> String {
    percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned()
}

/// Never quotes the URL, which may hold a password.
fn invalid(cause: &str) -> StoreError {
    StoreError::BadUrl(cause.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_without_tls_by_default() {
        let local = |url: &str| is_local(&url.parse().unwrap());
        assert!(local("postgres://localhost/x") && local("postgres://[::1]:5433/x") && local("postgres://127.0.0.1"));
        assert!(!local("postgres://db.example/x") && !local("postgres://localhost,db.example/x"));
        assert!(!local("postgres://localhost/x?hostaddr=192.0.2.1"));
    }

    #[test]
    fn a_bad_url_is_explained_without_its_password() {
        for (url, cause) in [
            ("mysql://u:hunter2@localhost/x", "must look like"),
            ("postgres://u:hunter2@localhost/x?sslmode=maybe", "sslmode"),
            ("postgres://u:hunter2@localhost/x?schema=a;b", "schema"),
            ("postgres://u:hunter2@localhost/x?colour=red", "colour"),
            ("postgres://u:hunter2@localhost/x?sslrootcert=no%20such.pem", "no such.pem"),
            ("postgres://u:hunter2@localhost/x?sslmode=disable&sslcert=mine.pem", "`sslcert` names mine.pem"),
            ("postgres://u:hunter2@localhost/x?sslkey=mine.key", "needs `sslcert`"),
        ] {
            let message = Target::parse(url).err().unwrap().to_string();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
        }
    }
}
