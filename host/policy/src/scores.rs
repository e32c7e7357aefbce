//! Reads the scores in a selection's `extra`.

use tenon_model::Score;

use crate::{limits, wit};

/// One for each offering, if the selection has any.
pub fn scores(selection: &wit::Selection, catalog: &wit::Catalog) -> Result<Option<Vec<Score>>, String> {
    let list = |key: &str, count: usize, what: &str| {
        let Some((_, text)) = selection.extra.iter().find(|(known, _)| known == key) else { return Ok(None) };
        let numbers = text.split_terminator(',').map(score).collect::<Result<Vec<_>, _>>()?;
        let given = numbers.len();
        let miscounted = || format!("it gave {given} scores for {count} {what}; give one for each");
        (given == count).then_some(Some(numbers)).ok_or_else(miscounted)
    };
    let by_type = list("type-scores", catalog.instance_types.len(), "instance types")?;
    match (by_type, list("scores", catalog.offering_prices.len(), "offerings")?) {
        (Some(_), Some(_)) => Err("it scored both instance types and offerings; score one or the other".into()),
        (Some(by_type), None) => Ok(Some(catalog.offering_types.iter().map(|&it| by_type[it as usize]).collect())),
        (None, by_offering) => Ok(by_offering),
    }
}

fn score(word: &str) -> Result<Score, String> {
    let refusal = || format!("it gave the score {}; scores are finite and above zero", limits::one_line(word));
    word.trim().parse().ok().and_then(Score::new).ok_or_else(refusal)
}
