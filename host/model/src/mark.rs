//! The deletion costs that Tenon gives to pods, told apart from anybody else's.

use crate::{Labels, Text, keys};

/// What Tenon has written on a pod. It is no part of the pod's shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    None,
    Cost(i32),
    /// Somebody has changed or removed the cost since, and only Tenon's record of it is left.
    Overwritten,
}

impl Mark {
    /// The mark among a pod's annotations, and the annotations without it.
    pub fn split(annotations: &Labels) -> (Self, Labels) {
        let Some(written) = annotations.get(keys::DELETION_COST_WRITTEN) else {
            return (Self::None, annotations.clone());
        };
        let cost = written.parse().ok().filter(|_| annotations.get(keys::DELETION_COST) == Some(written));
        let mark = cost.map_or(Self::Overwritten, Self::Cost);
        let others = annotations.iter().filter(|(key, _)| !mark.keys().contains(&&***key));
        (mark, others.map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    /// The annotations that are Tenon's to remove.
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::None => &[],
            Self::Cost(_) => &[keys::DELETION_COST, keys::DELETION_COST_WRITTEN],
            Self::Overwritten => &[keys::DELETION_COST_WRITTEN],
        }
    }

    pub fn cost(self) -> Option<i32> {
        if let Self::Cost(cost) = self { Some(cost) } else { None }
    }

    /// Annotations that [`split`](Self::split) reads as this mark.
    pub fn annotations(self) -> Vec<(Text, Option<Text>)> {
        let value = self.cost().map_or_else(String::new, |cost| cost.to_string());
        self.keys().iter().map(|&key| (key.into(), Some(value.as_str().into()))).collect()
    }

    /// The annotations to write, so that a pod with this mark has `cost`. Those with `None` are removed.
    pub fn change_to(self, cost: Option<i32>) -> Vec<(Text, Option<Text>)> {
        let keys = cost.map_or(self, Self::Cost).keys();
        keys.iter().map(|&key| (key.into(), cost.map(|cost| cost.to_string().into()))).collect()
    }
}
