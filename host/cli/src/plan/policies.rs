//! Loads the policies of an input. Those in the user's own files may come from any path or registry.
//! Those in a snapshot are other people's, and are confined as in the operator.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use tenon_k8s::FieldError;
use tenon_manifests::{Input, Origin};
use tenon_model::{ModuleSource, Pod, PolicyData, PolicySpec};
use tenon_policy::{Hours, NotLoaded, PolicySet, Refusal, Report, Runner, RunnerOptions, Sandbox, Version, sources};

use super::flags::PlanningArgs;
use crate::failure::Failure;
use crate::output;
use crate::sandbox::{self, SandboxArgs, SourceArgs};
use crate::waiting::block_on;

pub fn load(
    input: &Input,
    has_hours: bool,
    planning: &PlanningArgs,
    allowed: &SourceArgs,
    sandbox: &SandboxArgs,
) -> Result<PolicySet, Failure> {
    let runner = Runner::new(RunnerOptions {
        patience: None,
        threads: planning.threads(),
        critical_namespaces: planning.critical_namespaces(),
        record_dir: None,
        on_report: Box::new(report),
    });
    if input.policies.is_empty() && !has_hours {
        return Ok(PolicySet::new([], runner));
    }
    let sandbox = sandbox.sandbox()?;
    let mut loaded = Vec::new();
    for (spec, origin) in input.policies.values() {
        let version = match version(&sandbox, input, spec, origin, allowed) {
            Ok(version) => Ok(Arc::new(version)),
            Err(Refusal { field, message, hooks }) if input.is_from_a_cluster(origin) => {
                output::note("warning", &format!("{}: {field}: {message}", spec.id));
                Err(NotLoaded { why: message.into(), hooks })
            }
            Err(it) => return Err(origin.error(&spec.id.to_string(), &FieldError::new(it.field, it.message)).into()),
        };
        loaded.push((spec.clone(), version));
    }
    let policies = PolicySet::new(loaded, runner.clone());
    Ok(if has_hours { policies.with_hours(hours(&sandbox, &runner)?) } else { policies })
}

/// The input's only policy, with its config and its data.
pub fn sole_policy(input: &Input, sandbox: &Sandbox) -> Result<Version, Failure> {
    let [(spec, origin)] = Vec::from_iter(input.policies.values())[..] else {
        return Err(Failure::Input("the manifest must hold exactly one TeamPolicy or PlatformPolicy".into()));
    };
    let refusal = |it: Refusal| origin.error(&spec.id.to_string(), &FieldError::new(it.field, it.message)).into();
    version(sandbox, input, spec, origin, &SourceArgs::default()).map_err(refusal)
}

fn hours(sandbox: &Sandbox, runner: &Arc<Runner>) -> Result<Arc<Hours>, Failure> {
    let warned = Mutex::new(HashSet::new());
    let warn_once = move |pod: &Pod, problem: &str| {
        if warned.lock().is_ok_and(|mut warned| warned.insert(pod.shape.clone())) {
            output::note("warning", &format!("Pod {}: {problem}", pod.id));
        }
    };
    Hours::load(sandbox, runner, warn_once).map_err(|error| Failure::Other(format!("cannot read pods' hours: {error}")))
}

fn version(
    sandbox: &Sandbox,
    input: &Input,
    spec: &PolicySpec,
    origin: &Origin,
    allowed: &SourceArgs,
) -> Result<Version, Refusal> {
    let confinement = input.is_from_a_cluster(origin).then_some(allowed);
    let namespace = spec.id.namespace.as_deref().or(allowed.namespace.as_deref());
    let bytes = match &spec.module {
        ModuleSource::Builtin(name) => sources::built_in(name).map(<[u8]>::to_vec),
        ModuleSource::File(path) if let Some(allowed) = confinement => match &allowed.policy_dir {
            Some(root) => {
                sources::confine(root, spec.id.namespace.as_deref(), path).and_then(|it| sources::read_file(&it))
            }
            None => Err("give the operator's modules with --policy-dir".into()),
        },
        ModuleSource::File(path) => sources::read_file(&origin.source.folder.join(&**path)),
        ModuleSource::Oci(reference) => sandbox::artifact(reference)
            .and_then(|it| {
                let checked = confinement.map_or(Ok(()), |allowed| it.check_allowed(&allowed.policy_registries));
                let remedy = "this command was not given its registry among the allowed registries; pass --policy-registries, as the operator has it";
                checked.map(|()| it).map_err(|_| remedy.into())
            })
            .and_then(|artifact| block_on(artifact.pull(&confinement.and_then(|it| it.policy_keys.clone()).unwrap_or_default()))),
        ModuleSource::ConfigMap { name, key } => {
            let missing = || format!("the input has no ConfigMap {name} with binaryData {key} in the policy's namespace; add it");
            let found = config_map(input, namespace, name).map(|it| it.and_then(|it| it["binaryData"][&**key].as_str()));
            found.and_then(|entry| entry.ok_or_else(missing)).and_then(sources::from_base64)
        }
    };
    let module = bytes
        .and_then(|bytes| sandbox.load(&bytes))
        .map_err(|message| Refusal::module(format!("{}: {message}", spec.module)))?;
    let mut data = PolicyData::new();
    for name in &spec.data_from {
        let missing = || format!("the input has no ConfigMap {name} in the policy's namespace; add it");
        let found = config_map(input, namespace, name).and_then(|it| it.ok_or_else(missing)).map_err(Refusal::data)?;
        sources::add_data(&mut data, spec, name, found)?;
    }
    Version::new(spec.id.clone(), module, spec.config.clone(), data)
}

/// Without a namespace, any will do, as long as it is the only one.
fn config_map<'a>(
    input: &'a Input,
    namespace: Option<&str>,
    name: &str,
) -> Result<Option<&'a serde_json::Value>, String> {
    let is_its =
        |id: &str| id.split_once('/').is_some_and(|it| it.1 == name && namespace.is_none_or(|own| own == it.0));
    let mut found = input.config_maps.iter().filter(|(id, _)| is_its(id)).map(|(_, entries)| entries);
    match (found.next(), found.next()) {
        (only, None) => Ok(only),
        _ => Err(format!("several namespaces have a ConfigMap {name}; name the operator's with --namespace")),
    }
}

fn report(report: Report) {
    match report {
        Report::Failed { policy, message, .. } => output::note("warning", &format!("{policy}: {message}")),
        Report::Logged { policy, lines } => {
            lines
                .iter()
                .filter(|line| line.level != "debug")
                .for_each(|line| output::note(line.level, &format!("{policy}: {}", line.message)));
        }
        Report::AnsweredLate | Report::Called { .. } => {}
    }
}
