//! What an explanation is drawn from.

use tenon_model::{Node, NodeClaim, Plan, PlanInput};
use tenon_operator::LastDecision;

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub input: &'a PlanInput<'a>,
    pub claims: &'a [NodeClaim],
    pub plan: &'a Plan,
    /// If the plan is an operator's. It is then a little older than the input, and is being carried out.
    pub decision: Option<&'a LastDecision>,
}

impl<'a> Setting<'a> {
    /// A node goes by its NodeClaim's name until it has joined.
    pub fn node(&self, name: &str) -> Option<&'a Node> {
        let is_claimed_as = |node: &Node| self.input.node_claims.get(&node.name).is_some_and(|it| it.as_str() == name);
        self.input.nodes.iter().find(|node| node.name.as_str() == name || is_claimed_as(node))
    }

    pub fn claim_of(&self, node: &Node) -> Option<&'a NodeClaim> {
        let name = self.input.node_claims.get(&node.name)?;
        self.claims.iter().find(|claim| claim.name == *name)
    }
}
