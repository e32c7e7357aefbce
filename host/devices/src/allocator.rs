//! Which of a node's devices some claims would get. Like kube-scheduler, it takes the first that do, and backs up.

use std::collections::BTreeMap;

use tenon_model::{Attribute, ClaimSpec, Device, DeviceClass, DeviceConstraint, Subrequest, Text};

use crate::matcher::Matcher;
use crate::prediction::is_unpredictable;

/// The most devices that Kubernetes gives one claim.
const MOST_DEVICES: usize = 32;
/// After trying so many devices, it takes the claims not to fit.
const MOST_STEPS: u32 = 2_000;

/// The devices of one node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stock {
    pub devices: Vec<Device>,
    pub is_free: Vec<bool>,
}

impl Stock {
    pub fn push(&mut self, device: Device, is_free: bool) {
        self.devices.push(device);
        self.is_free.push(is_free);
    }

    pub fn free(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.devices.len()).filter(|&position| self.is_free[position])
    }

    pub fn take(&mut self, grant: &Grant) {
        grant.devices.iter().for_each(|&position| self.is_free[position] = false);
    }
}

/// Devices are positions in the [`Stock`].
#[derive(Debug, Default)]
pub struct Grant {
    pub devices: Vec<usize>,
    /// For each request, which of its subrequests was met.
    pub choices: Vec<usize>,
    /// For each request, the free devices that would have done as well, or `None` if a constraint tells them apart.
    pub substitutes: Vec<Option<Vec<usize>>>,
}

#[derive(Clone, Copy)]
pub struct Allocator<'a> {
    pub classes: &'a BTreeMap<Text, DeviceClass>,
    pub matcher: &'a Matcher,
}

/// A subrequest, as it bears on one stock.
struct Wish<'a> {
    /// The free devices that it selects.
    candidates: Vec<usize>,
    count: usize,
    /// Each with a number that no other claim's constraints have.
    constraints: Vec<(usize, &'a DeviceConstraint)>,
    /// Its position among its request's subrequests.
    choice: usize,
}

impl Allocator<'_> {
    /// `None` if the stock cannot meet them all. It fails if a selector does.
    pub fn allocate(self, claims: &[&ClaimSpec], stock: &Stock) -> Result<Option<Grant>, Text> {
        let (mut requests, mut first_constraint) = (Vec::new(), 0);
        for claim in claims {
            for request in &claim.requests {
                let mut wishes = Vec::new();
                for (choice, subrequest) in request.subrequests.iter().enumerate() {
                    let Some((candidates, count)) = self.candidates(subrequest, stock)? else { continue };
                    let binds = |(_, it): &(usize, &DeviceConstraint)| {
                        it.requests.is_empty()
                            || [&request.name, &subrequest.name].iter().any(|name| it.requests.contains(name))
                    };
                    let constraints = (first_constraint..).zip(&claim.constraints).filter(binds).collect();
                    wishes.push(Wish { candidates, count, constraints, choice });
                }
                if wishes.is_empty() {
                    return Ok(None);
                }
                requests.push(wishes);
            }
            first_constraint += claim.constraints.len();
        }
        let mut search = Search { stock, picks: Vec::new(), met: Vec::new(), steps: 0 };
        Ok(search.meet(&requests).then(|| search.grant()))
    }

    /// With how many of them it needs. `None` if there are too few.
    fn candidates(self, subrequest: &Subrequest, stock: &Stock) -> Result<Option<(Vec<usize>, usize)>, Text> {
        let Some(class) = self.classes.get(&subrequest.class) else { return Ok(None) };
        let mut selected = Vec::new();
        for (position, device) in stock.devices.iter().enumerate() {
            if self.matcher.matches_all(&class.selectors, device)?
                && self.matcher.matches_all(&subrequest.selectors, device)?
            {
                selected.push(position);
            }
        }
        // `All` fails if any of them is taken.
        let count = subrequest.count.map_or(selected.len().max(1), |count| count as usize);
        selected.retain(|&position| stock.is_free[position]);
        Ok((count <= selected.len().min(MOST_DEVICES)).then_some((selected, count)))
    }
}

struct Search<'s, 'a> {
    stock: &'s Stock,
    picks: Vec<(usize, &'s Wish<'a>)>,
    met: Vec<&'s Wish<'a>>,
    steps: u32,
}

impl<'s, 'a> Search<'s, 'a> {
    fn meet(&mut self, requests: &'s [Vec<Wish<'a>>]) -> bool {
        let Some((wishes, later)) = requests.split_first() else { return true };
        for wish in wishes {
            self.met.push(wish);
            if self.pick(wish, &wish.candidates, wish.count, later) {
                return true;
            }
            self.met.pop();
        }
        false
    }

    /// Picks so many more for the wish, and then meets the later requests.
    fn pick(&mut self, wish: &'s Wish<'a>, candidates: &[usize], count: usize, later: &'s [Vec<Wish<'a>>]) -> bool {
        if count == 0 {
            return self.meet(later);
        }
        let mut failed: Option<&Device> = None;
        for (index, &position) in candidates.iter().enumerate().take(candidates.len() + 1 - count) {
            self.steps += 1;
            let device = &self.stock.devices[position];
            if self.steps > MOST_STEPS || failed == Some(device) || !self.admits(wish, position) {
                continue;
            }
            self.picks.push((position, wish));
            if self.pick(wish, &candidates[index + 1..], count - 1, later) {
                return true;
            }
            self.picks.pop();
            failed = Some(device);
        }
        false
    }

    fn admits(&self, wish: &Wish<'_>, position: usize) -> bool {
        let holds = |&(number, constraint): &(usize, &DeviceConstraint)| {
            let device = &self.stock.devices[position];
            let Some(own) = device.attribute(&constraint.attribute) else {
                return is_unpredictable(device, &constraint.attribute);
            };
            let bound =
                self.picks.iter().filter(|(_, wish)| wish.constraints.iter().any(|(other, _)| *other == number));
            let mut others = bound.filter_map(|(other, _)| self.stock.devices[*other].attribute(&constraint.attribute));
            others.all(|other| (other == own) != constraint.is_distinct)
        };
        self.picks.iter().all(|(other, _)| *other != position) && wish.constraints.iter().all(holds)
    }

    fn grant(&self) -> Grant {
        let substitutes = |wish: &&Wish<'_>| {
            let is_moot = |(_, constraint): &(usize, &DeviceConstraint)| {
                let value = |position: &usize| -> Option<&Attribute> {
                    self.stock.devices[*position].attribute(&constraint.attribute)
                };
                !constraint.is_distinct && wish.candidates.iter().all(|it| value(it) == value(&wish.candidates[0]))
            };
            wish.constraints.iter().all(is_moot).then(|| wish.candidates.clone())
        };
        Grant {
            devices: self.picks.iter().map(|(position, _)| *position).collect(),
            choices: self.met.iter().map(|wish| wish.choice).collect(),
            substitutes: self.met.iter().map(substitutes).collect(),
        }
    }
}
