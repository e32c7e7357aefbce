//! Amounts of named resources.

use std::fmt;
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::{Text, keys};

pub const MIB: i64 = 1 << 20;
pub const GIB: i64 = 1 << 30;

/// Amounts by resource name, in order of name. `cpu` is in thousandths, the rest in units or bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Resources(SmallVec<[(Text, i64); 3]>);

/// The common names are shared, which saves an allocation per pod and resource.
fn resource_name(name: &str) -> Text {
    static COMMON: LazyLock<[Text; 6]> = LazyLock::new(|| {
        [keys::CPU, keys::MEMORY, keys::PODS, keys::EPHEMERAL_STORAGE, keys::NVIDIA_GPU, keys::POD_ENI].map(Text::from)
    });
    COMMON.iter().find(|common| &***common == name).cloned().unwrap_or_else(|| name.into())
}

impl Resources {
    #[inline]
    pub fn get(&self, name: &str) -> i64 {
        self.stated(name).unwrap_or(0)
    }

    /// Tells a stated zero from an absent resource.
    #[inline]
    pub fn stated(&self, name: &str) -> Option<i64> {
        self.0.iter().find(|(held, _)| &**held == name).map(|&(_, amount)| amount)
    }

    /// Whether it has more of any resource than `other`.
    pub fn exceeds(&self, other: &Self) -> bool {
        self.iter().any(|(name, amount)| amount > other.get(name))
    }

    pub fn set(&mut self, name: &str, amount: i64) {
        *self.slot(name) = amount;
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, i64)> {
        self.0.iter().map(|(name, amount)| (name, *amount))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        self.combine(other, i64::saturating_add);
    }

    /// Stops at zero.
    pub fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().for_each(|(name, amount)| *amount = amount.saturating_sub(other.get(name)).max(0));
    }

    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, i64::max);
    }

    /// Takes from `defaults` the resources that are not stated here.
    pub fn default_to(&mut self, defaults: &Self) {
        for (name, amount) in defaults.iter() {
            if self.stated(name).is_none() {
                self.set(name, amount);
            }
        }
    }

    fn combine(&mut self, other: &Self, merge: impl Fn(i64, i64) -> i64) {
        for (name, amount) in other.iter() {
            let slot = self.slot(name);
            *slot = merge(*slot, amount);
        }
    }

    fn slot(&mut self, name: &str) -> &mut i64 {
        // Most names are shared, and so are found by their address.
        let shared = self.0.iter().position(|(held, _)| std::ptr::eq(&**held, name));
        let found = shared.map_or_else(|| self.0.binary_search_by(|(held, _)| (**held).cmp(name)), Ok);
        let index = found.unwrap_or_else(|index| {
            self.0.insert(index, (resource_name(name), 0));
            index
        });
        &mut self.0[index].1
    }
}

impl<N: AsRef<str>> FromIterator<(N, i64)> for Resources {
    fn from_iter<I: IntoIterator<Item = (N, i64)>>(amounts: I) -> Self {
        let mut resources = Self::default();
        amounts.into_iter().for_each(|(name, amount)| resources.set(name.as_ref(), amount));
        resources
    }
}

/// An amount as a Kubernetes quantity, in the largest unit that keeps it exact.
pub fn quantity_text(name: &str, amount: i64) -> String {
    if name == keys::CPU {
        return if amount % 1000 == 0 { (amount / 1000).to_string() } else { format!("{amount}m") };
    }
    let in_bytes = name == keys::MEMORY || name == keys::EPHEMERAL_STORAGE || name.starts_with("hugepages-");
    let unit =
        [(40, "Ti"), (30, "Gi"), (20, "Mi"), (10, "Ki")].into_iter().find(|(shift, _)| amount % (1 << shift) == 0);
    match unit {
        Some((shift, suffix)) if in_bytes && amount != 0 => format!("{}{suffix}", amount >> shift),
        _ => amount.to_string(),
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> =
            self.iter().map(|(name, amount)| format!("{name} {}", quantity_text(name, amount))).collect();
        f.write_str(&parts.join(", "))
    }
}
