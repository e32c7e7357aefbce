//! The CEL rules with which the API server refuses what the reader would. A rule must never refuse more than that.
//!
//! The API server also refuses a rule that could cost too much, and it assumes that a list or a string with no stated
//! bound fills a whole request. So these rules loop over no such list, and use patterns sparingly.

use serde_json::{Value, json};
use tenon_model::{CAPACITY_TYPES, INSTANCE_LABELS, MIG_PARTITIONS, keys};

use crate::pool::RESERVED_LABELS;

/// How many of a requirement's values are checked.
const CHECKED_VALUES: usize = 4;

/// `spec` is the schema of that field.
pub(crate) fn add(kind: &str, spec: &mut Value) {
    match kind {
        "NodePool" => node_pool(spec),
        "EC2NodeClass" => instance_class(spec),
        "OutpostNodeClass" => {
            instance_class(spec);
            let arn = "this is no Outpost's ARN; write arn:aws:outposts:REGION:ACCOUNT:outpost/op-ID";
            require(field(spec, "outpostARN"), "self.contains(':outpost/')", arn);
            require(field(spec, "pricePerHour"), "self < 1000000.0", "write less than a million dollars");
        }
        "NodeOverlay" => overlay(spec),
        "Commitment" => commitment(spec),
        // Only Tenon writes these.
        "NodeClaim" | "Decision" => return,
        _ => {}
    }
    expressions(spec);
}

/// By a dotted path, in which `[]` stands for a list's items.
fn field<'a>(schema: &'a mut Value, path: &str) -> &'a mut Value {
    path.split('.').fold(schema, |schema, name| match name {
        "[]" => &mut schema["items"],
        _ => &mut schema["properties"][name],
    })
}

fn require(schema: &mut Value, rule: &str, message: &str) {
    let mut rules = schema["x-kubernetes-validations"].as_array().cloned().unwrap_or_default();
    rules.push(json!({ "rule": rule, "message": message }));
    schema["x-kubernetes-validations"] = rules.into();
}

fn list<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    format!("['{}']", Vec::from_iter(words).join("', '"))
}

/// For each condition on a label, wherever it stands.
fn expressions(schema: &mut Value) {
    if schema["properties"].get("operator").is_some() && schema["properties"].get("values").is_some() {
        let count = "(has(self.values) ? size(self.values) : 0)";
        require(schema, &format!("self.operator != 'In' || {count} > 0"), "the operator In needs at least one value");
        let rule = format!("!(self.operator in ['Exists', 'DoesNotExist']) || {count} == 0");
        require(schema, &rule, "Exists and DoesNotExist take no values; remove them, or use In or NotIn");
        // The conversion fails for anything but a whole number.
        let rule = format!(
            "!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || {count} == 1 && type(int(self.values[0])) == int"
        );
        require(schema, &rule, "a comparison needs one whole number; write values such as [\"4\"]");
    } else if let Value::Object(fields) = schema {
        fields.values_mut().for_each(expressions);
    }
}

fn node_pool(spec: &mut Value) {
    let rule = "!has(self.replicas) || self.template.spec.nodeClassRef.kind != 'FargateNodeClass'";
    require(spec, rule, "Fargate has no nodes without pods; remove replicas");
    let rule = "!has(self.replicas) || !has(self.limits) || size(self.limits) == ('nodes' in self.limits ? 1 : 0)";
    require(spec, rule, "a pool with replicas may limit only nodes");
    for key in RESERVED_LABELS {
        let labels = field(spec, "template.metadata.labels");
        require(labels, &format!("!('{key}' in self)"), &format!("Tenon sets the label {key}; remove it"));
    }
    requirement(field(spec, "template.spec.requirements.[]"));

    let budget = field(spec, "disruption.budgets.[]");
    require(budget, "has(self.schedule) == has(self.duration)", "give both a schedule and a duration, or neither");
    require(budget, "has(self.schedule) || !has(self.timeZone)", "timeZone needs a schedule");
    let rule = "!has(self.duration) || self.duration != 'Never' && duration(self.duration) > duration('0s')";
    require(budget, rule, "the duration must be above zero; write one such as 8h");
}

fn requirement(schema: &mut Value) {
    let rule = format!("!(self.key in {})", list(RESERVED_LABELS));
    require(schema, &rule, "Tenon sets this label itself; remove the requirement");

    let is_fact = "self.key.startsWith('karpenter.k8s.aws/') || self.key.startsWith('karpenter.sh/') \
        || self.key.startsWith('topology.k8s.aws/')";
    let known = INSTANCE_LABELS.iter().map(|(key, _)| *key).filter(|key| keys::is_set_by_aws(key));
    let known = list(known.chain(keys::RESOLVED_LABELS).chain([keys::CAPACITY_TYPE, keys::PARTITION]));
    let rule = format!("!({is_fact}) || self.operator in ['NotIn', 'DoesNotExist'] || self.key in {known}");
    require(schema, &rule, "no offering has this label; correct the key, or remove the requirement");

    for (key, known) in [(keys::CAPACITY_TYPE, &CAPACITY_TYPES[..]), (keys::ARCH, &["amd64", "arm64"])] {
        let words = list(known.iter().copied());
        let is_known = |index| format!("(size(self.values) <= {index} || self.values[{index}] in {words})");
        let are_known = (0..CHECKED_VALUES).map(is_known).collect::<Vec<_>>().join(" && ");
        let rule = format!("self.key != '{key}' || !has(self.values) || {are_known}");
        require(schema, &rule, &format!("a value of {key} is unknown; use {}", known.join(" or ")));
    }
    let rule =
        "!has(self.minValues) || self.operator != 'In' || !has(self.values) || self.minValues <= size(self.values)";
    require(schema, rule, "minValues is more than the values listed; lower it or list more");
}

fn overlay(spec: &mut Value) {
    require(spec, "!has(self.price) || !has(self.priceAdjustment)", "give price or priceAdjustment, not both");
    require(field(spec, "price"), "self.matches('^ *[+]?[0-9.eE+-]+ *$')", "write dollars, such as \"0.5\"");
    let signed = "write a signed amount or percentage, such as \"+0.05\" or \"-10%\"";
    require(field(spec, "priceAdjustment"), "self.matches('^ *[+-][0-9.eE+-]+ *%? *$')", signed);
    for name in crate::overlay::STANDARD_RESOURCES {
        require(field(spec, "capacity"), &format!("!('{name}' in self)"), &format!("an overlay cannot change {name}"));
    }
}

fn commitment(spec: &mut Value) {
    for kind in crate::CommitmentType::ALL {
        let [needed, excluded] = kind.fields();
        for name in needed {
            require(
                spec,
                &format!("self.type != '{kind:?}' || has(self.{name})"),
                &format!("the type {kind:?} needs {name}"),
            );
        }
        // The reader takes an empty map for none.
        for name in excluded.iter().filter(|name| **name != "familyDiscountPercents") {
            require(
                spec,
                &format!("self.type != '{kind:?}' || !has(self.{name})"),
                &format!("the type {kind:?} has no {name}"),
            );
        }
    }
}

fn instance_class(spec: &mut Value) {
    require(field(spec, "gpuSharing.mig.partitions"), &format!("self in {MIG_PARTITIONS:?}"), "write 2, 3 or 7");
    for signal in ["memory.available", "nodefs.available"] {
        let rule = format!(
            "!('{signal}' in self) || self['{signal}'].matches('^[\\\\s0-9.eE+-]+([a-zA-Z]|[KMGTPE]i|%)?\\\\s*$')"
        );
        let message = format!("write {signal} as a quantity or a percentage, such as 500Mi or 5%");
        require(field(spec, "kubelet.evictionHard"), &rule, &message);
    }
}
