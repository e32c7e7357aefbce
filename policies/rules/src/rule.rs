//! One rule, parsed and checked.

use std::sync::Arc;

use cel::common::ast::{Expr, operators};
use cel::parser::PrattParser;
use cel::{Context, Env, IdedExpr, Value};
use tenon_sdk::Result;

use crate::check::{Checker, Mistake, in_words};
use crate::paths::{self, Path};
use crate::schema::{Fields, Type};

/// Deeper rules would overflow the sandbox's stack.
const MOST_DEPTH: u16 = 32;

pub struct Rule {
    /// The setting that it is written in, such as `prefer[1]`.
    pub name: String,
    pub source: String,
    /// The operands of its outermost `&&`, or else the whole of it. Each reads fewer fields than the whole does.
    pub clauses: Vec<Clause>,
    pub paths: Vec<Path>,
}

pub struct Clause {
    expression: IdedExpr,
    /// The fields of `instance` and `offering` that it reads.
    pub columns: Vec<&'static str>,
}

impl Rule {
    pub fn new(name: &str, source: &str, result: Type, variables: Fields, env: &Arc<Env>) -> Result<Self> {
        let whole = PrattParser::new().max_recursion_depth(MOST_DEPTH).parse(source).map_err(|errors| {
            let first = errors
                .errors
                .first()
                .map(|it| format!("line {}, column {}: {}", it.pos.0.max(1), it.pos.1.max(1), it.msg));
            format!("{name}: {}", first.unwrap_or_default())
        })?;
        let mut paths = Vec::new();
        paths::collect(&whole, &mut paths);
        paths.retain(|path| variables.iter().any(|(variable, _)| *variable == path[0]));
        let parts = if result == Type::Bool { conjuncts(whole) } else { vec![whole] };
        let clause = |mut expression: IdedExpr| {
            let mut checker = Checker::new(env, variables);
            checker.expect(result, &mut expression)?;
            Ok(Clause { expression, columns: checker.columns.into_iter().collect() })
        };
        let placed = |Mistake { near, message }| format!("{name}: {}: {message}", place(source, &near));
        let clauses = parts.into_iter().map(clause).collect::<Result<_, _>>().map_err(placed)?;
        Ok(Self { name: name.into(), source: source.split_whitespace().collect::<Vec<_>>().join(" "), clauses, paths })
    }

    pub fn holds(&self, context: &Context) -> Result<bool> {
        all(self.clauses.iter().map(|clause| self.truth(clause, context)))
    }

    pub fn truth(&self, clause: &Clause, context: &Context) -> Result<bool> {
        match self.value(clause, context)? {
            Value::Bool(truth) => Ok(truth),
            other => Err(format!("{}: it gives {other:?}, where true or false is needed", self.name)),
        }
    }

    pub fn number(&self, clause: &Clause, context: &Context) -> Result<f64> {
        match self.value(clause, context)? {
            Value::Int(number) => Ok(number as f64),
            Value::Float(number) => Ok(number),
            other => Err(format!("{}: it gives {other:?}, where a number is needed", self.name)),
        }
    }

    fn value(&self, clause: &Clause, context: &Context) -> Result<Value> {
        context.resolve(&clause.expression).map_err(|error| format!("{}: {}", self.name, in_words(&error)))
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.paths.iter().any(|path| path[0] == variable)
    }
}

/// As CEL's `&&`: an operand that is false outweighs one that fails.
pub fn all(operands: impl Iterator<Item = Result<bool>>) -> Result<bool> {
    let mut outcome = Ok(true);
    for operand in operands {
        match operand {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(_) => outcome = outcome.and(operand),
        }
    }
    outcome
}

fn conjuncts(node: IdedExpr) -> Vec<IdedExpr> {
    match node.expr {
        Expr::Call(call) if call.func_name == operators::LOGICAL_AND => {
            call.args.into_iter().flat_map(conjuncts).collect()
        }
        _ => vec![node],
    }
}

/// Where the word first stands by itself.
fn place(source: &str, word: &str) -> String {
    let is_whole = |&start: &usize| {
        !source[..start].ends_with(char::is_alphanumeric)
            && !source[start + word.len()..].starts_with(char::is_alphanumeric)
    };
    let start = source.match_indices(word).map(|(start, _)| start).find(is_whole).filter(|_| !word.is_empty());
    let before: Vec<&str> = source[..start.unwrap_or(0)].split('\n').collect();
    format!("line {}, column {}", before.len(), before.last().map_or(0, |line| line.chars().count()) + 1)
}
