//! A failed call, in a form that is the same for every service.

use std::fmt;

use aws_sdk_ec2::config::http::HttpResponse;
use aws_sdk_ec2::error::{ProvideErrorMetadata, SdkError};

/// Parts of the services' codes for too many calls.
const THROTTLED: [&str; 3] = ["Throttl", "RequestLimit", "TooManyRequests"];

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// As IAM names it. Empty when no call failed.
    pub action: &'static str,
    pub code: String,
    pub message: String,
    /// Whether the same call may well succeed later, or has succeeded unseen.
    pub may_pass: bool,
}

impl Fault {
    /// Something that the user must mend.
    pub fn lasting(message: impl Into<String>) -> Self {
        Self { action: "", code: String::new(), message: message.into(), may_pass: false }
    }

    pub fn passing(message: impl Into<String>) -> Self {
        Self { may_pass: true, ..Self::lasting(message) }
    }

    pub fn is_denial(&self) -> bool {
        self.code == "UnauthorizedOperation" || self.code.starts_with("AccessDenied")
    }

    pub fn is_by_organization(&self) -> bool {
        self.is_denial() && self.message.contains("service control policy")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.action, &*self.code) {
            ("", _) => f.write_str(&self.message),
            (action, _) if self.is_by_organization() => {
                write!(f, "{action} is not permitted by the organisation ({})", self.message)
            }
            (action, _) if self.is_denial() => {
                write!(f, "{action} is not permitted; give the role the policy of `tenon iam` ({})", self.message)
            }
            (action, "") => write!(f, "{action} failed: {}", self.message),
            (action, code) => write!(f, "{action} failed with {code}: {}", self.message),
        }
    }
}

impl From<Fault> for String {
    fn from(fault: Fault) -> Self {
        fault.to_string()
    }
}

pub(crate) trait Called<T> {
    fn called(self, action: &'static str) -> Result<T, Fault>;
}

impl<T, E: ProvideErrorMetadata + std::error::Error + 'static> Called<T> for Result<T, SdkError<E, HttpResponse>> {
    fn called(self, action: &'static str) -> Result<T, Fault> {
        let is_throttled =
            |error: &SdkError<E, _>| THROTTLED.iter().any(|it| error.code().unwrap_or_default().contains(it));
        let failure = self.as_ref().err().map(|error| if is_throttled(error) { "Throttled" } else { "Failed" });
        tenon_cloud::count_call(action, failure.unwrap_or("Done"));
        self.map_err(|error| {
            let code = error.code().unwrap_or_default().to_owned();
            let is_refusal = error.raw_response().is_some_and(|reply| reply.status().is_client_error());
            let is_passing = is_throttled(&error) || code.contains("Expired");
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            let chain = || causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
            let message = error.message().map_or_else(chain, String::from);
            Fault { action, code, message, may_pass: !is_refusal || is_passing }
        })
    }
}

/// For a call that Tenon can do without.
pub(crate) fn optional<T>(result: Result<T, Fault>, without: &str) -> Result<Option<T>, Fault> {
    match result {
        Err(fault) if !fault.may_pass => {
            tracing::warn!("{fault}; {without}");
            Ok(None)
        }
        other => other.map(Some),
    }
}
