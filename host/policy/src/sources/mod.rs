//! Where modules come from, and which of those places a policy may reach.

mod data;
mod file;
pub mod oci;
mod signature;

pub use data::add_data;
pub use file::{FolderWatch, confine, read_file};
pub use signature::Keys;

/// The built-in policies, compiled from `policies/` by `policies/build`.
pub const BUILT_INS: [(&str, &[u8]); 6] = [
    ("rules", include_bytes!("../../builtin/rules.wasm")),
    ("team-limits", include_bytes!("../../builtin/team-limits.wasm")),
    ("instance-filter", include_bytes!("../../builtin/instance-filter.wasm")),
    ("maintenance-window", include_bytes!("../../builtin/maintenance-window.wasm")),
    ("consolidation-guard", include_bytes!("../../builtin/consolidation-guard.wasm")),
    ("pricing", include_bytes!("../../builtin/pricing.wasm")),
];

pub fn built_in(name: &str) -> Result<&'static [u8], String> {
    BUILT_INS.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes).ok_or_else(|| {
        let known = BUILT_INS.map(|(name, _)| name);
        format!(
            "there is no built-in {name:?}{}",
            tenon_model::did_you_mean(name, known).unwrap_or_else(|| format!("; use one of {}", known.join(", ")))
        )
    })
}

/// A module from the value of a ConfigMap's `binaryData`.
pub fn from_base64(encoded: &str) -> Result<Vec<u8>, String> {
    use base64::Engine;
    base64::prelude::BASE64_STANDARD
        .decode(encoded.split_whitespace().collect::<String>())
        .map_err(|_| "the ConfigMap's value is not base64; create it with --from-file".into())
}
