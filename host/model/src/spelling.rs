//! Suggestions for misspelt names.

/// `; did you mean X?` for the closest of `known`, if one is close.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let typed = typed.chars().take(200).collect::<String>().to_lowercase();
    let distance = |name: &&str| strsim::damerau_levenshtein(&typed, &name.to_lowercase());
    let closest = known.into_iter().min_by_key(distance)?;
    (distance(&closest) <= (typed.len() / 3).clamp(1, 4)).then(|| format!("; did you mean {closest}?"))
}
