//! What a rule reads, as paths such as `workload`, `labels`, `tier`.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, operators};

pub type Path = Vec<String>;

/// Adds the longest path of each use of a variable.
pub fn collect(node: &IdedExpr, paths: &mut Vec<Path>) {
    if let Some(path) = path_of(node) {
        return paths.push(path);
    }
    let mut visit = |child: &IdedExpr| collect(child, paths);
    match &node.expr {
        Expr::Select(select) => visit(&select.operand),
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).for_each(visit),
        Expr::List(list) => list.elements.iter().for_each(visit),
        Expr::Comprehension(it) => [&it.iter_range, &it.loop_step].into_iter().for_each(visit),
        Expr::Map(map) => map.entries.iter().for_each(|entry| {
            if let EntryExpr::MapEntry(entry) = &entry.expr {
                [&entry.key, &entry.value].into_iter().for_each(&mut visit);
            }
        }),
        _ => {}
    }
}

fn path_of(node: &IdedExpr) -> Option<Path> {
    let (parent, key) = match &node.expr {
        Expr::Ident(name) => return Some(vec![name.clone()]),
        Expr::Select(select) => (&*select.operand, &*select.field),
        Expr::Call(call) => match (&*call.func_name, &call.args[..]) {
            (operators::INDEX, [parent, key]) | (operators::IN, [key, parent]) => (parent, text_of(key)?),
            _ => return None,
        },
        _ => return None,
    };
    let mut path = path_of(parent)?;
    path.push(key.into());
    Some(path)
}

fn text_of(node: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &node.expr { Some(text.inner()) } else { None }
}

/// The entries of a description's `reads` that a path needs.
pub fn reads(path: &Path) -> Vec<String> {
    const WHOLE_WORKLOAD: [&str; 7] =
        ["namespace", "owner", "labels", "annotations", "requests", "priority", "replicas"];
    match &Vec::from_iter(path.iter().map(String::as_str))[..] {
        ["workload", pairs @ ("labels" | "annotations"), key, ..] => vec![format!("{pairs}/{key}")],
        ["workload", "readyReplicas" | "rollingOut", ..] => vec!["replicas".into()],
        ["workload", field, ..] if WHOLE_WORKLOAD.contains(field) => vec![field.to_string()],
        ["workload"] => WHOLE_WORKLOAD.map(String::from).into(),
        ["node", ..] => vec!["deadline".into()],
        ["drift", ..] => vec!["drift".into()],
        _ => Vec::new(),
    }
}
