//! A team's member, whose only right is the role `edit` in one namespace.

use std::path::PathBuf;

use crate::binary::{Finished, finish, repository, tenon};
use crate::cluster::Cluster;
use crate::manifests::{Manifest, namespace};
use crate::process::{holds, wait_for};

pub struct Editor<'a> {
    cluster: &'a Cluster,
    kubeconfig: PathBuf,
}

impl<'a> Editor<'a> {
    /// It creates the namespace.
    pub fn of(cluster: &'a Cluster, team: &str) -> Self {
        cluster.put([namespace(team)]);
        cluster.kubectl(&["create", "serviceaccount", team, "-n", team]);
        let account = format!("--serviceaccount={team}:{team}");
        cluster.kubectl(&["create", "rolebinding", "edit", "--clusterrole=edit", &account, "-n", team]);
        let editor = Self { cluster, kubeconfig: cluster.kubeconfig_of(team, team) };
        wait_for("the role to be aggregated", || {
            holds(editor.kubectl(&["auth", "can-i", "create", "teampolicies.tenon.dev"], "").status == Some(0), ())
        });
        editor
    }

    pub fn kubectl(&self, arguments: &[&str], input: &str) -> Finished {
        let own = format!("--kubeconfig={}", self.kubeconfig.display());
        self.cluster.try_kubectl(&[&[&*own], arguments].concat(), input)
    }

    #[track_caller]
    pub fn put(&self, manifest: &Manifest) {
        self.kubectl(&["apply", "-f", "-"], &manifest.to_string()).success();
    }

    /// Applies a file of `examples/policies`, and waits until its policy is live.
    #[track_caller]
    pub fn apply_example(&self, name: &str) {
        let file = repository().join(format!("examples/policies/{name}.yaml"));
        self.kubectl(&["apply", &format!("--filename={}", file.display())], "").success();
        self.kubectl(&["wait", "--for=condition=Ready", "--timeout=300s", "teampolicy", name], "").success();
    }

    pub fn tenon(&self, arguments: &[&str]) -> Finished {
        finish(tenon().env("KUBECONFIG", &self.kubeconfig).args(arguments), "")
    }

    /// Runs `tenon` until it prints the words, and returns all that it printed.
    #[track_caller]
    pub fn await_told(&self, arguments: &[&str], words: &str) -> String {
        wait_for(words, || {
            let finished = self.tenon(arguments);
            holds(finished.stdout.contains(words), &finished).map(|()| finished.stdout)
        })
    }
}
