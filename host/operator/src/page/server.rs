//! Serves the page to the user's own browser.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::anyhow;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use kube::Client;
use tiny_http::{Header, Response, Server};

use super::last::LastOverview;
use crate::home::connect;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: [(&str, &str, &str); 5] = [
    ("", "text/html; charset=utf-8", include_str!("assets/index.html")),
    ("page.css", "text/css; charset=utf-8", include_str!("assets/page.css")),
    ("page.js", SCRIPT, include_str!("assets/page.js")),
    ("views.js", SCRIPT, include_str!("assets/views.js")),
    ("format.js", SCRIPT, include_str!("assets/format.js")),
];
const HEADERS: [(&str, &str); 4] = [
    ("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
];
const PATIENCE: Duration = Duration::from_secs(5);

pub struct PageServer {
    server: std::sync::Arc<Server>,
    client: Client,
    /// It cannot be guessed, so neither another user of the machine nor another site in the browser can read the page.
    prefix: String,
}

impl PageServer {
    /// On the loopback address. With the port 0, the system picks one.
    pub async fn bind(port: u16) -> anyhow::Result<Self> {
        let (client, _) = connect(None).await?;
        let server = Server::http((Ipv4Addr::LOCALHOST, port));
        let server = server.map_err(|error| anyhow!("cannot listen on port {port}: {error}; give another --port"))?;
        let mut secret = [0; 18];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("the system gives no random numbers: {error}"))?;
        Ok(Self { server: server.into(), client, prefix: format!("/{}/", BASE64_URL_SAFE_NO_PAD.encode(secret)) })
    }

    pub fn url(&self) -> String {
        format!("http://{}{}", self.server.server_addr(), self.prefix)
    }

    /// It returns only with an error.
    pub async fn serve(self) -> anyhow::Result<()> {
        loop {
            let server = self.server.clone();
            let request = tokio::task::spawn_blocking(move || server.recv()).await??;
            let (status, kind, body) = self.answer(request.url()).await?;
            let headers = HEADERS.into_iter().chain([("Content-Type", kind)]);
            let headers = headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok());
            // A browser that has hung up needs no answer.
            drop(
                request
                    .respond(headers.fold(Response::from_data(body).with_status_code(status), Response::with_header)),
            );
        }
    }

    async fn answer(&self, url: &str) -> anyhow::Result<(u16, &'static str, Vec<u8>)> {
        let path = url.strip_prefix(&self.prefix);
        if path == Some("overview.json") {
            let silence = |_| LastOverview { overview: None, warning: Some("The API server does not answer.".into()) };
            let last = tokio::time::timeout(PATIENCE, LastOverview::read(&self.client)).await.unwrap_or_else(silence);
            return Ok((200, "application/json", serde_json::to_vec(&last)?));
        }
        Ok(match ASSETS.into_iter().find(|(name, ..)| path == Some(name)) {
            Some((_, kind, text)) => (200, kind, text.into()),
            None => (404, "text/plain", "Open the address that tenon ui has printed.".into()),
        })
    }
}
