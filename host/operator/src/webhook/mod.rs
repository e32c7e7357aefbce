//! The mutating webhook, which every replica serves. It routes new pods to Fargate, and holds them to their
//! team's instance filter and on-demand floor. It never refuses a pod.

mod certificate;
pub(crate) mod floors;
mod mutation;
mod scope;
mod state;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch as latest;

pub(crate) use self::certificate::{CONFIGURATION, SECRET};
use self::state::State;
pub(crate) use self::state::{ROUTES, ROUTES_KEY};
use crate::channels::{Catalogs, LivePolicies};
use crate::home::Home;

/// The API server's own limit on an object, twice over.
const MOST_BYTES: usize = 6 << 20;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) async fn serve(
    address: SocketAddr,
    home: Home,
    catalogs: Catalogs,
    policies: LivePolicies,
) -> anyhow::Result<()> {
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    let (publish, acceptors) = latest::channel(None);
    crate::health::spawn("keeps the webhook's certificate", certificate::keep(home.clone(), publish));
    let states = state::follow(home.clone(), catalogs, policies);
    crate::health::spawn("keeps the webhook's namespaces", scope::keep(home, states.clone()));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely there are no file descriptors left.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (Some(acceptor), states) = (acceptors.borrow().clone(), states.clone()) else { continue };
        tokio::spawn(async move {
            let Ok(Ok(stream)) = tokio::time::timeout(HANDSHAKE_TIMEOUT, acceptor.accept(stream)).await else { return };
            let service = hyper::service::service_fn(|request| respond(request, states.borrow().clone()));
            let mut server = hyper::server::conn::http1::Builder::new();
            drop(server.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await);
        });
    }
}

async fn respond(request: Request<Incoming>, state: State) -> Result<Response<Full<Bytes>>, Infallible> {
    let path = request.uri().path().to_owned();
    let body = Limited::new(request.into_body(), MOST_BYTES).collect().await.ok();
    let review = body.and_then(|body| serde_json::from_slice::<Value>(&body.to_bytes()).ok());
    let Some(mut review) = review.filter(|review| review["request"]["uid"].is_string()) else {
        let mut response = Response::new("send an AdmissionReview".into());
        *response.status_mut() = StatusCode::BAD_REQUEST;
        return Ok(response);
    };
    let request = review["request"].take();
    let mut answer = json!({ "uid": request["uid"], "allowed": true });
    // A policy may take its time.
    let patch = tokio::task::spawn_blocking(move || mutation::patch(&path, &request, &state)).await.ok().flatten();
    if let Some(patch) = patch {
        (answer["patchType"], answer["patch"]) = ("JSONPatch".into(), BASE64_STANDARD.encode(patch.to_string()).into());
    }
    let review = json!({ "apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": answer });
    let mut response = Response::new(review.to_string().into());
    response.headers_mut().insert("content-type", hyper::header::HeaderValue::from_static("application/json"));
    Ok(response)
}
