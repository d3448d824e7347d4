//! Whom to believe that they are the server, for each of libpq's `sslmode`s.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

pub enum Trust {
    /// What crosses is encrypted, for whoever answers.
    Anyone,
    /// The certificates in this file, or else the system's.
    Roots { file: Option<PathBuf>, checks_name: bool },
}

#[derive(Debug)]
struct Verifier {
    chains: Option<Arc<WebPkiServerVerifier>>,
    /// Those in the user's file. A server's own, signed by itself, passes for no chain.
    pinned: Vec<CertificateDer<'static>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

pub fn connector(trust: Trust) -> Result<MakeRustlsConnect> {
    #[allow(
        deprecated,
        reason = "it only lacks post-quantum key exchange, for which the other provider takes minutes to build"
    )]
    let provider = Arc::new(ring::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let mut verifier = Verifier { chains: None, pinned: Vec::new(), checks_name: false, algorithms };
    if let Trust::Roots { file, checks_name } = trust {
        let mut roots = RootCertStore::empty();
        if let Some(file) = &file {
            let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
            verifier.pinned = read.with_context(|| format!("cannot read the certificates in {}", file.display()))?;
        }
        roots.add_parsable_certificates(if file.is_some() {
            verifier.pinned.clone()
        } else {
            rustls_native_certs::load_native_certs().certs
        });
        let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build();
        verifier.chains =
            Some(chains.context("there is no certificate to check the server's by; name a file with `sslrootcert`")?);
        verifier.checks_name = checks_name;
    }
    let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let mut config = config.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        others: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{NotValidForName, NotValidForNameContext};
        let Some(chains) = &self.chains else { return Ok(ServerCertVerified::assertion()) };
        let verdict = match self.pinned.iter().any(|pinned| pinned == own) {
            true => rustls::client::verify_server_name(&own.try_into()?, name),
            false => chains.verify_server_cert(own, others, name, ocsp, now).map(drop),
        };
        match verdict {
            // The name is the last thing that is checked.
            Err(Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) if !self.checks_name => {
                Ok(())
            }
            verdict => verdict,
        }
        .map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
