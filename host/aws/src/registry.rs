//! Logins for ECR, by the operator's role.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::client::Aws;
use crate::common::lock;
use crate::fault::{Called, Fault};

/// A password lasts for 12 hours.
const REUSED_FOR: Duration = Duration::from_secs(3600);

impl Aws {
    /// A host takes the passwords of its own region.
    pub(crate) async fn log_in_to(&self, host: &str) -> Result<(String, String), Fault> {
        let region = region_of(host).unwrap_or(&self.region);
        if let Some((_, login)) = lock(&self.logins).get(region).filter(|(at, _)| at.elapsed() < REUSED_FOR) {
            return Ok(login.clone());
        }
        let config = self.ecr.config().to_builder().region(aws_config::Region::new(region.to_owned())).build();
        let reply = aws_sdk_ecr::Client::from_conf(config).get_authorization_token().send().await;
        let reply = reply.called("ecr:GetAuthorizationToken")?;
        let token = reply.authorization_data().first().and_then(|it| it.authorization_token());
        let login = token.and_then(decode).ok_or_else(|| Fault::passing("ECR gave no password"))?;
        lock(&self.logins).insert(region.into(), (Instant::now(), login.clone()));
        Ok(login)
    }
}

fn region_of(host: &str) -> Option<&str> {
    host.split('.').skip_while(|part| !part.split('-').any(|word| word == "ecr")).nth(1)
}

fn decode(token: &str) -> Option<(String, String)> {
    let text = String::from_utf8(BASE64_STANDARD.decode(token).ok()?).ok()?;
    text.split_once(':').map(|(user, password)| (user.into(), password.into()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_form_of_host_names_its_region() {
        for host in [
            "1.dkr.ecr.eu-west-1.amazonaws.com",
            "1.dkr.ecr-fips.eu-west-1.amazonaws.com",
            "1.dkr-ecr.eu-west-1.on.aws",
        ] {
            assert_eq!(super::region_of(host), Some("eu-west-1"), "{host}");
        }
    }
}
