//! Modules in OCI registries.

use std::time::Duration;

use base64::Engine;
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::OciDistributionError;
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use serde_json::Value;

use crate::limits::{self, too_large};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
/// The standard type first, then those of Kubewarden and Spin, and of Istio.
const LAYER_TYPES: [&str; 3] = [
    "application/wasm",
    "application/vnd.wasm.content.layer.v1+wasm",
    "application/vnd.module.wasm.content.layer.v1+wasm",
];
const PULL_TIME: Duration = Duration::from_secs(120);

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

    /// The module, or `None` if it still has the digest `known`.
    pub async fn pull(&self, known: Option<&str>) -> Result<Option<Vec<u8>>, String> {
        let pulled =
            tokio::time::timeout(PULL_TIME, self.download(known)).await.unwrap_or_else(|_| Err("it timed out".into()));
        pulled.map_err(|error| format!("cannot pull {}: {}", self.reference, limits::one_line(&error)))
    }

    async fn download(&self, known: Option<&str>) -> Result<Option<Vec<u8>>, String> {
        let client = self.client();
        // The client checks the manifest against a digest in the reference.
        let (manifest, _) = client.pull_image_manifest(&self.reference, &self.auth).await.map_err(explain)?;
        let layer = manifest.layers.iter().find(|layer| LAYER_TYPES.contains(&&*layer.media_type));
        let digest = &layer.ok_or("it has no WebAssembly layer; push it with `tenon policy push`")?.digest;
        if known == Some(digest) {
            return Ok(None);
        }
        // By digest alone: a descriptor may name URLs on other hosts, which must not be fetched.
        let mut stream = client.pull_blob_stream(&self.reference, digest.as_str()).await.map_err(explain)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = stream.try_next().await.map_err(describe)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > limits::MODULE_BYTES {
                return Err(too_large());
            }
        }
        if crate::digest(&bytes) == *digest {
            Ok(Some(bytes))
        } else {
            Err(format!("the layer does not match its digest {digest}"))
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

fn explain(error: OciDistributionError) -> String {
    use OciDistributionError::{AuthenticationFailure, ServerError, UnauthorizedError};
    match error {
        AuthenticationFailure(_) | UnauthorizedError { .. } | ServerError { code: 401 | 403, .. } => {
            "the registry wants other credentials; run `docker login`, or in a cluster set imagePullSecrets".into()
        }
        _ => describe(error),
    }
}

fn describe(error: impl std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.last().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}
