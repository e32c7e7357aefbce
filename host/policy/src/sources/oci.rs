//! Modules in OCI registries.

use std::time::{Duration, Instant};

use base64::Engine;
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::OciDescriptor;
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use serde_json::Value;

use super::signature::Keys;
use crate::limits::{self, too_large};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
/// The standard type first, then those of Kubewarden and Spin, and of Istio.
const LAYER_TYPES: [&str; 3] = [
    "application/wasm",
    "application/vnd.wasm.content.layer.v1+wasm",
    "application/vnd.module.wasm.content.layer.v1+wasm",
];
const PULL_TIME: Duration = Duration::from_secs(120);

const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle";
/// Of each format, only the newest are looked at.
const MOST_SIGNATURES: usize = 16;
const TOO_MANY_REQUESTS: &str = "the registry says that there have been too many requests; Tenon will ask less often";
const FIRST_PAUSE: Duration = Duration::from_mins(2);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

/// What earlier pulls of one reference have shown. Registries ration pulls, and a `HEAD` is not one.
#[derive(Default)]
pub struct Polled {
    /// The digests of the manifest and of its module.
    accepted: Option<(String, String)>,
    /// After a 429: its time, and how long to leave the registry alone.
    pause: Option<(Instant, Duration)>,
}

/// A module's place in a registry, and the credentials for it.
pub struct Artifact {
    reference: Reference,
    auth: RegistryAuth,
}

impl Artifact {
    /// `reference` is what follows `oci://`.
    pub fn new(reference: &str) -> Result<Self, String> {
        let reference = reference
            .parse()
            .map_err(|error| format!("{reference:?} is no OCI reference ({error}); write REGISTRY/REPOSITORY:TAG"))?;
        Ok(Self { reference, auth: RegistryAuth::Anonymous })
    }

    /// Each entry is a registry, or a registry and the start of a repository's path, in whole segments.
    pub fn check_allowed(&self, allowed: &[String]) -> Result<(), String> {
        match allowed.iter().any(|prefix| self.is_under(prefix)) {
            true => Ok(()),
            false => Err(format!(
                "{}/{} is not among the allowed registries; ask the platform team to add it to --policy-registries, the chart's policyRegistries",
                self.registry(),
                self.reference.repository()
            )),
        }
    }

    pub fn is_under(&self, prefix: &str) -> bool {
        let place = format!("{}/{}/", self.registry(), self.reference.repository());
        place.starts_with(&format!("{}/", prefix.trim_end_matches('/')))
    }

    pub fn registry(&self) -> &str {
        self.reference.registry()
    }

    pub fn log_in_as(&mut self, user: String, password: String) {
        self.auth = RegistryAuth::Basic(user, password);
    }

    /// Takes the credentials for this registry from a Docker `config.json`, if it has them.
    pub fn log_in(&mut self, docker_config: &[u8]) {
        let config: Value = serde_json::from_slice(docker_config).unwrap_or_default();
        let is_its = |server: &str| {
            server
                .trim_start_matches("https://")
                .trim_start_matches("http://")
                .split('/')
                .next()
                .is_some_and(|host| [self.reference.registry(), self.reference.resolve_registry()].contains(&host))
        };
        let Some((_, entry)) = config["auths"].as_object().into_iter().flatten().find(|(server, _)| is_its(server))
        else {
            return;
        };
        let joined = entry["auth"]
            .as_str()
            .and_then(|auth| String::from_utf8(base64::prelude::BASE64_STANDARD.decode(auth).ok()?).ok());
        let stated = entry["username"].as_str().zip(entry["password"].as_str());
        if let Some((user, password)) = stated.or(joined.as_deref().and_then(|joined| joined.split_once(':'))) {
            self.auth = RegistryAuth::Basic(user.into(), password.into());
        }
    }

    /// The module. With `keys`, one of them must have signed it.
    pub async fn pull(&self, keys: &Keys) -> Result<Vec<u8>, String> {
        self.poll(None, keys, &mut Polled::default()).await.map(Option::unwrap_or_default)
    }

    /// The same, or `None` if it still has the digest `known`.
    pub async fn poll(&self, known: Option<&str>, keys: &Keys, polled: &mut Polled) -> Result<Option<Vec<u8>>, String> {
        let failure = |error: &str| format!("cannot pull {}: {}", self.reference, limits::one_line(error));
        if polled.pause.is_some_and(|(since, length)| since.elapsed() < length) {
            return Err(failure(TOO_MANY_REQUESTS));
        }
        let download = tokio::time::timeout(PULL_TIME, self.download(known, keys, &mut polled.accepted));
        let pulled = download.await.unwrap_or_else(|_| Err("it timed out".into()));
        let length = polled.pause.map_or(FIRST_PAUSE, |(_, length)| (length * 2).min(LONGEST_PAUSE));
        polled.pause = pulled.as_ref().is_err_and(|error| error == TOO_MANY_REQUESTS).then(|| (Instant::now(), length));
        pulled.map_err(|error| failure(&error))
    }

    async fn download(
        &self,
        known: Option<&str>,
        keys: &Keys,
        accepted: &mut Option<(String, String)>,
    ) -> Result<Option<Vec<u8>>, String> {
        let client = self.client();
        let manifest_digest = match self.reference.digest() {
            Some(pinned) => pinned.to_owned(),
            None => client.fetch_manifest_digest(&self.reference, &self.auth).await.map_err(explain)?,
        };
        if accepted.as_ref().is_some_and(|(manifest, module)| *manifest == manifest_digest && known == Some(module)) {
            return Ok(None);
        }
        if !keys.is_empty() && !self.is_signed(&client, &manifest_digest, keys).await? {
            return Err(format!(
                "none of the platform's keys has signed {manifest_digest}; sign it with `cosign sign --key`"
            ));
        }
        // The client checks the manifest against the digest, so the tag cannot move in between.
        let pinned = self.reference.clone_with_digest(manifest_digest.clone());
        let (manifest, _) = client.pull_image_manifest(&pinned, &self.auth).await.map_err(explain)?;
        let layer = manifest.layers.iter().find(|layer| LAYER_TYPES.contains(&&*layer.media_type));
        let digest = &layer.ok_or("it has no WebAssembly layer; push it with `tenon policy push`")?.digest;
        let module = if known == Some(digest) { None } else { Some(self.blob(&client, digest).await?) };
        *accepted = Some((manifest_digest, digest.clone()));
        Ok(module)
    }

    /// By digest alone: a descriptor may name URLs on other hosts, which must not be fetched.
    async fn blob(&self, client: &Client, digest: &str) -> Result<Vec<u8>, String> {
        let mut stream = client.pull_blob_stream(&self.reference, digest).await.map_err(explain)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = stream.try_next().await.map_err(describe)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > limits::MODULE_BYTES {
                return Err(too_large());
            }
        }
        (crate::digest(&bytes) == digest)
            .then_some(bytes)
            .ok_or(format!("the layer does not match its digest {digest}"))
    }

    async fn is_signed(&self, client: &Client, digest: &str, keys: &Keys) -> Result<bool, String> {
        let (registry, repository) = (self.registry().into(), self.reference.repository().into());
        let tag = Reference::with_tag(registry, repository, format!("{}.sig", digest.replace(':', "-")));
        for layer in self.layers(client, &tag).await?.iter().rev().take(MOST_SIGNATURES) {
            let Some(signature) = layer.annotations.as_ref().and_then(|it| it.get(SIGNATURE_ANNOTATION)) else {
                continue;
            };
            if keys.accept_payload(&self.blob(client, &layer.digest).await?, signature, digest) {
                return Ok(true);
            }
        }
        let by_digest = |digest: &str| self.reference.clone_with_digest(digest.into());
        let referrers = client.pull_referrers(&by_digest(digest), None).await.map_err(explain)?;
        for referrer in referrers.manifests.iter().rev().take(MOST_SIGNATURES) {
            let layers = self.layers(client, &by_digest(&referrer.digest)).await?;
            let Some(bundle) = layers.iter().find(|layer| layer.media_type.starts_with(BUNDLE_TYPE)) else { continue };
            if keys.accept_bundle(&self.blob(client, &bundle.digest).await?, digest) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// None, if there is no such manifest.
    async fn layers(&self, client: &Client, reference: &Reference) -> Result<Vec<OciDescriptor>, String> {
        match client.pull_image_manifest(reference, &self.auth).await {
            Err(error) if is_refusal(&error, 404, &OciErrorCode::ManifestUnknown) => Ok(Vec::new()),
            pulled => Ok(pulled.map_err(explain)?.0.layers),
        }
    }

    /// Returns a reference that pins what was pushed.
    pub async fn push(&self, module: Vec<u8>) -> Result<String, String> {
        let config =
            serde_json::json!({ "architecture": "wasm", "os": "wasip2", "layerDigests": [crate::digest(&module)] });
        let (client, layer) = (self.client(), ImageLayer::new(module, LAYER_TYPES[0].into(), None));
        let pushed = async {
            client
                .push(
                    &self.reference,
                    &[layer],
                    Config::new(config.to_string(), CONFIG_TYPE.into(), None),
                    &self.auth,
                    None,
                )
                .await?;
            client.fetch_manifest_digest(&self.reference, &self.auth).await
        };
        let digest = pushed.await.map_err(|error| format!("cannot push to {}: {}", self.reference, explain(error)))?;
        Ok(format!("oci://{}/{}@{digest}", self.reference.registry(), self.reference.repository()))
    }

    /// A client of its own each time, so that no token passes from one team's pull to another's.
    fn client(&self) -> Client {
        // It fails only when a provider is installed already. The other provider needs a long C build.
        #[expect(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let host = self.reference.registry().rsplit_once(':').map_or(self.reference.registry(), |(host, _)| host);
        let protocol =
            if matches!(host, "localhost" | "127.0.0.1") { ClientProtocol::Http } else { ClientProtocol::Https };
        let timeout = Some(Duration::from_secs(15));
        Client::new(ClientConfig {
            protocol,
            connect_timeout: timeout,
            read_timeout: timeout,
            use_monolithic_push: true,
            ..ClientConfig::default()
        })
    }
}

fn is_refusal(error: &OciDistributionError, status: u16, code: &OciErrorCode) -> bool {
    match error {
        OciDistributionError::ServerError { code, .. } => *code == status,
        OciDistributionError::RegistryError { envelope, .. } => envelope.errors.iter().any(|it| it.code == *code),
        _ => false,
    }
}

fn explain(error: OciDistributionError) -> String {
    use OciDistributionError::{AuthenticationFailure, ServerError, UnauthorizedError};
    match error {
        AuthenticationFailure(_) | UnauthorizedError { .. } | ServerError { code: 401 | 403, .. } => {
            "the registry wants other credentials; run `docker login`, or in a cluster set imagePullSecrets".into()
        }
        _ if is_refusal(&error, 429, &OciErrorCode::Toomanyrequests) => TOO_MANY_REQUESTS.into(),
        _ => describe(error),
    }
}

fn describe(error: impl std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.last().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}
