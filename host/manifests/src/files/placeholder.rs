//! Placeholders that `envsubst`, Kustomize or Helm was meant to fill in.

/// The first one in the text, such as `${CLUSTER_NAME}`.
pub(super) fn find(text: &str) -> Option<&str> {
    [("${", "}"), ("$(", ")"), ("{{", "}}")].into_iter().find_map(|(open, close)| {
        let rest = &text[text.find(open)?..];
        Some(&rest[..rest.find(close)? + close.len()])
    })
}

pub(super) fn remedy(placeholder: &str) -> String {
    let tool = if placeholder.starts_with('$') { "envsubst" } else { "helm template" };
    format!("{placeholder} is a placeholder, so fill it in first, as `{tool}` does")
}

/// Where a complaint quotes a placeholder, that is the cause, and any other advice misleads.
pub(super) fn explain(message: &str) -> String {
    match message.split_once("; ").and_then(|(complaint, _)| Some((complaint, find(complaint)?))) {
        Some((complaint, placeholder)) => format!("{complaint}; {}", remedy(placeholder)),
        None => message.to_owned(),
    }
}
