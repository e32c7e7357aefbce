//! Phrases that many messages need.

use std::fmt::Display;

/// Such as "1 pod" or "2 pods".
pub fn counted<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// `; did you mean X?` for the closest of `known`, if one is close.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let typed = typed.chars().take(200).collect::<String>().to_lowercase();
    let distance = |name: &&str| strsim::damerau_levenshtein(&typed, &name.to_lowercase());
    let closest = known.into_iter().min_by_key(distance)?;
    (distance(&closest) <= (typed.len() / 3).clamp(1, 4)).then(|| format!("; did you mean {closest}?"))
}
