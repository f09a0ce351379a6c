//! The server's certificate and key.

use std::path::Path;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::StartError;

#[derive(Clone)]
pub struct Tls(pub(crate) TlsAcceptor);

impl Tls {
    /// Both files are PEM. The first holds the server's certificate and then any intermediates.
    pub fn load(certificates: &Path, key: &Path) -> Result<Self, StartError> {
        let unreadable = |path: &Path, what, cause: &dyn std::fmt::Display| {
            StartError::Tls(format!("cannot read {what} in PEM from {} ({cause})", path.display()))
        };
        let chain: Vec<_> = CertificateDer::pem_file_iter(certificates)
            .and_then(Iterator::collect)
            .map_err(|cause| unreadable(certificates, "certificates", &cause))?;
        let key = PrivateKeyDer::from_pem_file(key).map_err(|cause| unreadable(key, "a private key", &cause))?;
        let mut config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|cause| StartError::Tls(format!("the key must belong to the first certificate ({cause})")))?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Self(Arc::new(config).into()))
    }
}
