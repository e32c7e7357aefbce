//! Checks the signatures that `cosign sign --key` makes, in the format of cosign 2 and in that of cosign 3.

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use sigstore_types::{Bundle, SignatureContent};
use webpki::{RawPublicKeyEntity, ring};

/// An attestation by the same key may say anything of a module, such as that it is vulnerable.
const SIGNING_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";

/// The public keys of those who may sign modules. With none, no signature is needed.
#[derive(Clone, Default)]
pub struct Keys(Vec<SubjectPublicKeyInfoDer<'static>>);

impl Keys {
    pub fn from_pem(text: &[u8]) -> Result<Self, String> {
        let keys: Result<Vec<_>, _> = SubjectPublicKeyInfoDer::pem_slice_iter(text).collect();
        let are_sound =
            |keys: &Vec<_>| !keys.is_empty() && keys.iter().all(|key| RawPublicKeyEntity::try_from(key).is_ok());
        keys.ok()
            .filter(are_sound)
            .map(Self)
            .ok_or("it has no public key in PEM, or a broken one; give cosign.pub".into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn have_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let algorithms = [
            ring::ECDSA_P256_SHA256,
            ring::ECDSA_P384_SHA256,
            ring::ECDSA_P384_SHA384,
            ring::RSA_PKCS1_2048_8192_SHA256,
            ring::ED25519,
        ];
        let mut keys = self.0.iter().filter_map(|key| RawPublicKeyEntity::try_from(key).ok());
        keys.any(|key| algorithms.iter().any(|it| key.verify_signature(*it, message, signature).is_ok()))
    }

    /// For a layer of the tag `sha256-….sig`, with the signature from its annotation.
    pub(super) fn accept_payload(&self, payload: &[u8], signature: &str, manifest_digest: &str) -> bool {
        let claim: Value = serde_json::from_slice(payload).unwrap_or_default();
        claim["critical"]["image"]["docker-manifest-digest"] == manifest_digest
            && BASE64_STANDARD.decode(signature).is_ok_and(|signature| self.have_signed(payload, &signature))
    }

    pub(super) fn accept_bundle(&self, bundle: &[u8], manifest_digest: &str) -> bool {
        let content = serde_json::from_slice::<Bundle>(bundle).map(|bundle| bundle.content);
        let Ok(SignatureContent::DsseEnvelope(envelope)) = content else { return false };
        let statement: Value = serde_json::from_slice(envelope.payload.as_bytes()).unwrap_or_default();
        let is_the_manifest = |subject: &Value| {
            manifest_digest.strip_prefix("sha256:").is_some_and(|hash| subject["digest"]["sha256"] == hash)
        };
        statement["predicateType"] == SIGNING_PREDICATE
            && statement["subject"].as_array().is_some_and(|subjects| subjects.iter().any(is_the_manifest))
            && self.have_signed(&envelope.pae(), envelope.signature.sig.as_bytes())
    }
}
