//! The webhook's self-signed certificate. The replicas share it in a Secret, and tell the API server to trust it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::StreamExt;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};
use tokio::sync::watch as latest;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::home::Home;
use crate::kind::{self, Kind};
use crate::watch;

/// It must sort before AWS's `0500-amazon-eks-fargate-mutation`.
pub(crate) const CONFIGURATION: &str = "0400-tenon";
pub(crate) const SECRET: &str = "tenon-webhook";
const RETRY: Duration = Duration::from_secs(5);

/// Acts again whenever either object changes, so deleting the Secret replaces the key.
pub(super) async fn keep(home: Home, publish: latest::Sender<Option<TlsAcceptor>>) {
    let configuration = watch::named(Kind::WEBHOOKS.api(&home.client, None), Kind::WEBHOOKS, CONFIGURATION);
    let mut changes =
        futures::stream::select(configuration, watch::one(&home.client, Kind::SECRET, &home.namespace, SECRET));
    while changes.next().await.is_some() {
        while let Err(error) = settle(&home, &publish).await {
            tracing::warn!(error = format!("{error:#}"), "the webhook's certificate is not in place yet");
            tokio::time::sleep(RETRY).await;
        }
    }
}

async fn settle(home: &Home, publish: &latest::Sender<Option<TlsAcceptor>>) -> anyhow::Result<()> {
    let (configurations, secrets) =
        (Kind::WEBHOOKS.api(&home.client, None), Kind::SECRET.api(&home.client, Some(&home.namespace)));
    let Some(configuration) = configurations.get_opt(CONFIGURATION).await? else { return Ok(()) };
    let mut webhooks = configuration.data["webhooks"].as_array().cloned().unwrap_or_default();
    let secret = match secrets.get_opt(SECRET).await? {
        Some(secret) => secret,
        // Of two replicas that get here, one fails and then reads the other's.
        None => secrets.create(&PostParams::default(), &kind::object(new_secret(&webhooks)?)?).await?,
    };
    let data = &secret.data["data"];
    let pem = |key: &str| BASE64_STANDARD.decode(data[key].as_str().unwrap_or_default());
    let read = || -> anyhow::Result<ServerConfig> {
        let (chain, key) =
            (CertificateDer::from_pem_slice(&pem("tls.crt")?)?, PrivateKeyDer::from_pem_slice(&pem("tls.key")?)?);
        #[expect(deprecated, reason = "the other provider needs a long C build")]
        let config = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
        Ok(config.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(vec![chain], key)?)
    };
    let config = read().with_context(|| format!("Secret {SECRET} is unreadable; delete it"))?;
    publish.send_replace(Some(TlsAcceptor::from(Arc::new(config))));
    if webhooks.iter().any(|webhook| webhook["clientConfig"]["caBundle"] != data["tls.crt"]) {
        webhooks.iter_mut().for_each(|webhook| webhook["clientConfig"]["caBundle"] = data["tls.crt"].clone());
        let patch =
            json!({ "metadata": { "resourceVersion": configuration.metadata.resource_version }, "webhooks": webhooks });
        match configurations.patch(CONFIGURATION, &PatchParams::default(), &Patch::Merge(patch)).await {
            Err(error) if kind::code(&error) != Some(409) => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}

/// For the names by which the API server calls. It does not expire.
fn new_secret(webhooks: &[Value]) -> anyhow::Result<Value> {
    let host = |webhook: &Value| match (&webhook["clientConfig"]["url"], &webhook["clientConfig"]["service"]) {
        (Value::String(url), _) => Some(url.parse::<hyper::Uri>().ok()?.host()?.to_owned()),
        (_, service) => Some(format!("{}.{}.svc", service["name"].as_str()?, service["namespace"].as_str()?)),
    };
    let made = rcgen::generate_simple_self_signed(webhooks.iter().filter_map(host).collect::<Vec<_>>())?;
    Ok(json!({
        "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": { "name": SECRET },
        "stringData": { "tls.crt": made.cert.pem(), "tls.key": made.signing_key.serialize_pem() },
    }))
}
