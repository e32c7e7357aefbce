//! The best blend of classes for one node if pods could be divided: a linear programme with one row
//! per resource. Greedy filling cannot see that a cheap resource will run out first; this can.

/// A blend has at most one class per resource, so it settles in a few pivots.
const MOST_PIVOTS: usize = 10;

/// A simplex, whose space is used again for each of a search's many blends.
pub(super) struct Blend {
    /// Row-major, and scaled so that every resource's room is one.
    inverse: Vec<f64>,
    basis: Vec<Option<usize>>,
    levels: Vec<f64>,
    prices: Vec<f64>,
    direction: Vec<f64>,
}

impl Blend {
    pub fn new(resources: usize) -> Self {
        let [levels, prices, direction] = std::array::from_fn(|_| vec![0.0; resources]);
        Self { inverse: vec![0.0; resources * resources], basis: vec![None; resources], levels, prices, direction }
    }

    /// The classes of the last solution, with how many of each.
    pub fn parts(&self) -> impl Iterator<Item = (usize, f64)> {
        self.basis.iter().zip(&self.levels).filter_map(|(row, &level)| Some(((*row)?, level)))
    }

    /// `candidate` gives the class worth most for its size at some prices per unit of each resource, with its value and
    /// need.
    pub fn solve<'a>(&mut self, room: &[i64], mut candidate: impl FnMut(&[f64]) -> Option<(usize, f64, &'a [i64])>) {
        let rows = room.len();
        let (inverse, basis) = (&mut self.inverse[..rows * rows], &mut self.basis[..rows]);
        let [levels, prices, direction] =
            [&mut self.levels, &mut self.prices, &mut self.direction].map(|it| &mut it[..rows]);
        inverse.fill(0.0);
        for row in 0..rows {
            inverse[row * rows + row] = 1.0 / room[row].max(1) as f64;
            (basis[row], levels[row], prices[row]) = (None, 1.0, 0.0);
        }
        for _ in 0..MOST_PIVOTS {
            // A negative price means that leaving some of the resource unused is better.
            let (entering, gain) = if let Some(slack) = prices.iter().position(|&price| price < 0.0) {
                (0..rows).for_each(|row| direction[row] = inverse[row * rows + slack]);
                (None, -prices[slack])
            } else {
                let Some((class, value, need)) = candidate(prices) else { break };
                let cost = size(prices, need);
                if value <= cost * 1.0002 {
                    break;
                }
                (0..rows).for_each(|row| direction[row] = size(&inverse[row * rows..][..rows], need));
                (Some(class), value - cost)
            };
            let Some((leaving, step)) = ratio_test(levels, direction) else { break };
            for column in 0..rows {
                let factor = inverse[leaving * rows + column] / direction[leaving];
                (0..rows).for_each(|place| inverse[place * rows + column] -= factor * direction[place]);
                inverse[leaving * rows + column] = factor;
                let price = prices[column] + gain * factor;
                prices[column] = if price.abs() < prices[column].abs() * 1e-9 { 0.0 } else { price };
            }
            levels.iter_mut().zip(&*direction).for_each(|(level, rate)| *level = (*level - step * rate).max(0.0));
            (levels[leaving], basis[leaving]) = (step, entering);
        }
    }
}

fn size(prices: &[f64], need: &[i64]) -> f64 {
    prices.iter().zip(need).map(|(price, &amount)| price * amount as f64).sum()
}

/// The place whose level reaches zero first, and after how long a step.
fn ratio_test(levels: &[f64], direction: &[f64]) -> Option<(usize, f64)> {
    let least_rate = direction.iter().fold(0.0_f64, |largest, rate| largest.max(*rate)) * 1e-9;
    let (mut leaving, mut shortest) = (0, f64::INFINITY);
    for (place, (level, &rate)) in levels.iter().zip(direction).enumerate() {
        let step = if rate > least_rate { level / rate } else { f64::INFINITY };
        (leaving, shortest) = if step < shortest { (place, step) } else { (leaving, shortest) };
    }
    shortest.is_finite().then_some((leaving, shortest))
}
