//! What the simulated cloud has left of the instance types that run out.

use std::collections::HashMap;
use std::str::FromStr;

use tenon_model::{LaunchRequest, LaunchToken, Text};

/// An instance type, as `TYPE` if there is none of it, or as `TYPE:COUNT`.
#[derive(Clone, Debug)]
pub struct SoldOut {
    instance_type: String,
    after: usize,
}

impl FromStr for SoldOut {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, count) = text.split_once(':').unwrap_or((text, "0"));
        let after =
            count.parse().map_err(|_| format!("{count:?} is no count; write a type, or one such as {name}:8"))?;
        Ok(Self { instance_type: name.into(), after })
    }
}

pub(super) struct Stock {
    left: HashMap<String, usize>,
    /// The launches that drew on it. A repeated call gets the same answer.
    drawn: HashMap<LaunchToken, Vec<Text>>,
}

impl Stock {
    pub fn new(types: Vec<SoldOut>) -> Self {
        Self { left: types.into_iter().map(|it| (it.instance_type, it.after)).collect(), drawn: HashMap::new() }
    }

    /// The type of each instance that the launch gets.
    pub fn draw(&mut self, request: &LaunchRequest) -> Vec<Text> {
        if let Some(known) = self.drawn.get(&request.token) {
            return known.clone();
        }
        let draw_one = |_| {
            let name = request.instance_types.iter().find(|name| self.left.get(&***name) != Some(&0))?;
            self.left.get_mut(&**name).into_iter().for_each(|left| *left -= 1);
            Some(name.clone())
        };
        let types: Vec<Text> = (0..=request.others).map_while(draw_one).collect();
        if types.iter().any(|name| self.left.contains_key(&**name)) {
            self.drawn.insert(request.token.clone(), types.clone());
        }
        types
    }
}
