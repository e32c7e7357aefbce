//! How a command fails, which decides its exit status.

use std::process::ExitCode;

use tenon_manifests::InputError;

pub enum Failure {
    /// Bad usage or input: status 2.
    Input(String),
    /// Anything else: status 1.
    Other(String),
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (status, message) = match self {
            Self::Input(message) => (2, message),
            Self::Other(message) => (1, message),
        };
        crate::output::note("error", &message);
        ExitCode::from(status)
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self::Input(error.to_string())
    }
}
