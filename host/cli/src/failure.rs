//! How a command fails, which decides its exit status.

use tenon_manifests::InputError;

pub enum Failure {
    /// Bad usage or input: status 2.
    Input(String),
    /// Anything else: status 1.
    Other(String),
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self::Input(error.to_string())
    }
}
