//! The best blend of classes for one node if pods could be divided: a linear programme with one row
//! per resource. Greedy filling cannot see that a cheap resource will run out first; this can.

use smallvec::{SmallVec, smallvec};

/// A blend has at most one class per resource, so it settles in a few pivots.
const MOST_PIVOTS: usize = 10;

type Vector = SmallVec<[f64; 8]>;

/// Returns rows with how many of each. `candidate` gives the row worth most for its size at some
/// prices per unit of each resource, with its value and need.
pub(super) fn best_blend<'a>(
    room: &[i64],
    mut candidate: impl FnMut(&[f64]) -> Option<(usize, f64, &'a [i64])>,
) -> SmallVec<[(usize, f64); 8]> {
    let rows = room.len();
    // Row-major, and scaled so that every resource's room is one.
    let mut inverse: SmallVec<[f64; 36]> = smallvec![0.0; rows * rows];
    (0..rows).for_each(|row| inverse[row * rows + row] = 1.0 / room[row].max(1) as f64);
    let mut basis: SmallVec<[Option<usize>; 8]> = smallvec![None; rows];
    let mut levels: Vector = smallvec![1.0; rows];
    let mut prices: Vector = smallvec![0.0; rows];
    for _ in 0..MOST_PIVOTS {
        // A negative price means that leaving some of the resource unused is better.
        let (entering, gain, direction): (_, _, Vector) = match prices.iter().position(|&price| price < 0.0) {
            Some(slack) => (None, -prices[slack], inverse.chunks(rows).map(|row| row[slack]).collect()),
            None => {
                let Some((row, value, need)) = candidate(&prices) else { break };
                let size =
                    |prices: &[f64]| prices.iter().zip(need).map(|(price, &amount)| price * amount as f64).sum::<f64>();
                if value <= size(&prices) * 1.0002 {
                    break;
                }
                (Some(row), value - size(&prices), inverse.chunks(rows).map(size).collect())
            }
        };
        let largest = direction.iter().fold(0.0_f64, |largest, rate| largest.max(*rate));
        let steps = (0..rows)
            .filter(|&place| direction[place] > largest * 1e-9)
            .map(|place| (place, levels[place] / direction[place]));
        let Some((leaving, step)) = steps.min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        for column in 0..rows {
            let factor = inverse[leaving * rows + column] / direction[leaving];
            (0..rows).for_each(|place| inverse[place * rows + column] -= factor * direction[place]);
            inverse[leaving * rows + column] = factor;
            let price = prices[column] + gain * factor;
            prices[column] = if price.abs() < prices[column].abs() * 1e-9 { 0.0 } else { price };
        }
        levels.iter_mut().zip(&direction).for_each(|(level, rate)| *level = (*level - step * rate).max(0.0));
        (levels[leaving], basis[leaving]) = (step, entering);
    }
    basis.into_iter().zip(levels).filter_map(|(row, level)| Some((row?, level))).collect()
}
