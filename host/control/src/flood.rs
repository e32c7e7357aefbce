//! Lets other teams' commands pass those of a namespace that has thousands of pods waiting.

use tenon_model::NodeClaim;

use crate::command::Command;
use crate::control::Control;

impl Control {
    /// The commands that go out in this step. A new plan may have put another team's pod on a flood's node.
    pub(crate) fn take_commands(&mut self, has_new_plan: bool) -> Vec<Command> {
        let mut commands = if has_new_plan { self.effects.backlog.take_waiting() } else { Vec::new() };
        commands.append(&mut self.effects.outbox.commands);
        let (for_floods, mut others): (Vec<_>, Vec<_>) = commands.into_iter().partition(|it| self.serves_a_flood(it));
        for_floods.into_iter().for_each(|command| self.effects.backlog.push(command));
        others.extend(self.effects.backlog.take_due());
        others
    }

    fn serves_a_flood(&self, command: &Command) -> bool {
        let cluster = &self.state.cluster;
        let starting = match command {
            Command::Nominate { pod, .. } => return cluster.is_flooding(pod.namespace()),
            // Claims that share a launch wait for each other.
            Command::CreateNodeClaim(claim) | Command::Launch(claim) => {
                return self.claims.with_token(&claim.request.token).all(|it| self.is_for_a_flood(&it.claim));
            }
            Command::SaveStatus { claim, .. } => self.claims.get(claim),
            Command::EditNode(node, _) => self.claims.of_node(node, cluster),
            _ => None,
        };
        starting.is_some_and(|it| it.is_starting() && !it.is_terminating() && self.is_for_a_flood(&it.claim))
    }

    fn is_for_a_flood(&self, claim: &NodeClaim) -> bool {
        let shapes = self.steering.reservations.on(&claim.name).counts.keys();
        self.state.cluster.are_all_of_floods(shapes)
    }
}
