//! Finds a rule's mistakes before it runs, and rewrites what Tenon reads more kindly than plain CEL does: keys that a
//! map lacks, optional fields, and arithmetic that mixes whole numbers with others.

use std::collections::BTreeSet;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, SelectExpr, operators};
use std::sync::Arc;

use cel::{Context, Env, IdedExpr};

use crate::schema::{self, Fields, Type};

const BRACKETS: &str = "a key with a dot or a dash goes in brackets, as in data['a-b']";

/// A mistake, and a word of the rule that is at or near it.
pub struct Mistake {
    pub near: String,
    pub message: String,
}

type Checked = Result<Type, Mistake>;

pub struct Checker<'a> {
    env: &'a Arc<Env>,
    variables: Fields,
    /// The variables of the macros around the expression at hand.
    locals: Vec<(String, Type)>,
    /// The fields of `instance` and `offering` that it has met.
    pub columns: BTreeSet<&'static str>,
}

impl<'a> Checker<'a> {
    pub fn new(env: &'a Arc<Env>, variables: Fields) -> Self {
        Self { env, variables, locals: Vec::new(), columns: BTreeSet::new() }
    }

    pub fn expect(&mut self, wanted: Type, node: &mut IdedExpr) -> Result<(), Mistake> {
        let (near, found) = (last_word(node), self.check(node)?);
        let message = || format!("this is {}, where {} is needed", found.name(), wanted.name());
        found.is_like(wanted).then_some(()).ok_or_else(|| Mistake { near, message: message() })
    }

    fn check(&mut self, node: &mut IdedExpr) -> Checked {
        match &mut node.expr {
            Expr::Literal(literal) => Ok(type_of(literal)),
            Expr::Ident(name) if self.has_columns(name) => {
                Err(mistake(name, format!("name one of the fields of {name}, as in {name}.FIELD")))
            }
            Expr::Ident(name) => self.variable(name),
            Expr::Select(_) => self.select(node),
            Expr::Call(_) => self.call(node),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            Expr::List(list) => {
                let types = list.elements.iter_mut().map(|it| self.check(it)).collect::<Result<Vec<_>, _>>()?;
                let all_are = |kind: &Type| !types.is_empty() && types.iter().all(|it| it == kind);
                Ok(Type::List([&Type::String, &Type::Int].into_iter().find(|it| all_are(it)).unwrap_or(&Type::Dyn)))
            }
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.check(&mut entry.key)?;
                        self.check(&mut entry.value)?;
                    }
                }
                Ok(Type::Dyn)
            }
            Expr::Struct(it) => Err(mistake(&it.type_name, format!("there is no type {}", it.type_name))),
            Expr::Unspecified => Err(mistake("", "the rule is incomplete".into())),
        }
    }

    fn local(&self, name: &str) -> Option<Type> {
        self.locals.iter().rfind(|(known, _)| known == name).map(|(_, kind)| *kind)
    }

    fn has_columns(&self, name: &str) -> bool {
        matches!(name, "instance" | "offering") && self.local(name).is_none() && find(self.variables, name).is_some()
    }

    fn variable(&self, name: &str) -> Checked {
        let found = self.local(name).or_else(|| Some(find(self.variables, name)?.1));
        let remedy = || format!("this rule sees {}, a string needs quotes, and {BRACKETS}", names(self.variables));
        found.ok_or_else(|| mistake(name, format!("there is no variable {name}; {}", remedy())))
    }

    fn select(&mut self, node: &mut IdedExpr) -> Checked {
        let Expr::Select(select) = &mut node.expr else { return Ok(Type::Dyn) };
        let (owner, name, is_test) = (last_word(&select.operand), select.field.clone(), select.test);
        let is_column = matches!(&select.operand.expr, Expr::Ident(root) if self.has_columns(root));
        let operand = if is_column { self.variable(&owner)? } else { self.check(&mut select.operand)? };
        let found = match operand {
            Type::Record(fields) => {
                let unknown = || mistake(&name, format!("{owner} has no field {name}; it has {}", names(fields)));
                let (known, found) = find(fields, &name).ok_or_else(unknown)?;
                match found {
                    Type::Optional(_) if is_test => (select.field, select.test) = (schema::presence_of(&name), false),
                    _ if is_test => node.expr = Expr::Literal(LiteralValue::Boolean(true.into())),
                    _ if is_column => {
                        self.columns.insert(known);
                        node.expr = Expr::Ident(schema::column(known));
                    }
                    _ => {}
                }
                if let Type::Optional(inner) = found { *inner } else { found }
            }
            Type::Map(Type::Int) if !["cpu", "memory", "pods"].contains(&&*name) => {
                let remedy = "write cpu or memory, or another in brackets, as in requests['nvidia.com/gpu']";
                return Err(mistake(&name, format!("there is no resource {name}; {remedy}")));
            }
            Type::Map(values) if !is_test => {
                let has_key = Expr::Select(SelectExpr { test: true, ..select.clone() });
                or_empty(node, has_key, *values);
                *values
            }
            Type::Map(_) | Type::Dyn => Type::Dyn,
            other => {
                return Err(mistake(
                    &name,
                    format!("{owner} is {}, which has no field {name}; {BRACKETS}", other.name()),
                ));
            }
        };
        Ok(if is_test { Type::Bool } else { found })
    }

    fn comprehension(&mut self, it: &mut ComprehensionExpr) -> Checked {
        let near = last_word(&it.iter_range);
        let element = match self.check(&mut it.iter_range)? {
            Type::List(element) => *element,
            Type::Map(_) => Type::String,
            Type::Dyn => Type::Dyn,
            other => return Err(mistake(&near, format!("{near} is {}, and not a list", other.name()))),
        };
        let accumulated = self.check(&mut it.accu_init)?;
        self.locals.extend([(it.accu_var.clone(), accumulated), (it.iter_var.clone(), element)]);
        self.check(&mut it.loop_cond)?;
        self.check(&mut it.loop_step)?;
        let result = self.check(&mut it.result);
        self.locals.truncate(self.locals.len() - 2);
        result
    }

    fn call(&mut self, node: &mut IdedExpr) -> Checked {
        use operators::*;
        let Expr::Call(call) = &mut node.expr else { return Ok(Type::Dyn) };
        let name = call.func_name.clone();
        if matches!(&*name, LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT) {
            call.args.iter_mut().try_for_each(|it| self.expect(Type::Bool, it))?;
            return Ok(Type::Bool);
        }
        let near = call.args.first().map(last_word).unwrap_or_default();
        call.target.as_mut().map(|target| self.check(target)).transpose()?;
        let types = call.args.iter_mut().map(|it| self.check(it)).collect::<Result<Vec<_>, _>>()?;
        let placed = |message| Mistake { near: near.clone(), message };
        match (&*name, &types[..]) {
            (EQUALS | NOT_EQUALS | LESS | LESS_EQUALS | GREATER | GREATER_EQUALS, &[left, right]) => {
                compare(left, right, &call.args[1]).and(compare(right, left, &call.args[0])).map_err(placed)?;
                Ok(Type::Bool)
            }
            (IN, &[left, Type::List(right)]) => {
                let listed =
                    if let Expr::List(list) = &call.args[1].expr { &list.elements[..] } else { &call.args[1..] };
                listed.iter().try_for_each(|element| compare(left, *right, element)).map_err(placed)?;
                Ok(Type::Bool)
            }
            (IN, &[_, Type::String]) => Err(placed("in needs a list; split the string, as in .split(',')".into())),
            (IN, _) => Ok(Type::Bool),
            (ADD | SUBSTRACT | MULTIPLY | DIVIDE | MODULO, &[left, right]) => {
                arithmetic(call, left, right).map_err(placed)
            }
            (INDEX, &[Type::Map(values), _]) => {
                let has_key = called(IN, vec![call.args[1].clone(), call.args[0].clone()]);
                or_empty(node, has_key, *values);
                Ok(*values)
            }
            (INDEX, &[Type::List(element), _]) => Ok(*element),
            (CONDITIONAL, &[_, yes, no]) => Ok(if yes == no { yes } else { Type::Dyn }),
            (NEGATE, &[number]) => Ok(number),
            _ if !name.starts_with(char::is_alphabetic) => Ok(Type::Dyn),
            _ if self.env.function(&name).is_none() => Err(mistake(&name, format!("CEL has no function {name}"))),
            _ => self.try_literals(call).map(|()| result_of(&name)).map_err(|message| mistake(&name, message)),
        }
    }

    /// Runs a call whose arguments are written out, such as a duration, a time zone or a pattern.
    fn try_literals(&self, call: &CallExpr) -> Result<(), String> {
        let literal = |text: &'static str| IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::String(text.into())) };
        let target = match &*call.func_name {
            _ if call.args.is_empty() || call.args.iter().any(|it| !matches!(it.expr, Expr::Literal(_))) => {
                return Ok(());
            }
            _ if call.target.is_none() => None,
            "matches" => Some(literal("")),
            name if name.starts_with("get") => {
                Some(IdedExpr { id: 0, expr: called("timestamp", vec![literal("2026-01-01T00:00:00Z")]) })
            }
            _ => return Ok(()),
        };
        let trial = IdedExpr { id: 0, expr: Expr::Call(CallExpr { target: target.map(Box::new), ..call.clone() }) };
        Context::with_env(self.env.clone()).resolve(&trial).map(drop).map_err(|error| in_words(&error))
    }
}

/// The parsers of times and durations speak of their own workings.
pub fn in_words(error: &cel::ExecutionError) -> String {
    let text = error.to_string();
    if text.contains("'duration'") {
        "duration() needs hours, minutes or seconds, such as '24h' or '1h30m'".into()
    } else if text.contains("'timestamp'") {
        "timestamp() needs a date, a time and an offset, such as '2026-01-14T12:00:00Z'".into()
    } else {
        text
    }
}

/// Refuses a comparison that could never hold. `written` is the expression of the type `other`.
fn compare(one: Type, other: Type, written: &IdedExpr) -> Result<(), String> {
    match (one, &written.expr) {
        (Type::OneOf(words), Expr::Literal(LiteralValue::String(word)))
            if !word.inner().is_empty() && !words.contains(&word.inner()) =>
        {
            Err(format!("this is never '{}'; it is one of {}", word.inner(), words.join(", ")))
        }
        _ if one.is_like(other) => Ok(()),
        _ => {
            let remedy = "put quotes around a string, or convert it with int(), double(), timestamp() or duration()";
            Err(format!("this compares {} with {}; {remedy}", one.name(), other.name()))
        }
    }
}

fn arithmetic(call: &mut CallExpr, left: Type, right: Type) -> Result<Type, String> {
    use Type::*;
    let (adds, subtracts) = (call.func_name == operators::ADD, call.func_name == operators::SUBSTRACT);
    match (left, right) {
        (Int, Int) => Ok(Int),
        (Double, Double | Int | Dyn) | (Int | Dyn, Double) => {
            for operand in &mut call.args {
                operand.expr = called("double", vec![std::mem::take(operand)]);
            }
            Ok(Double)
        }
        (Dyn, _) | (_, Dyn) => Ok(Dyn),
        (Timestamp, Timestamp) if subtracts => Ok(Duration),
        (Timestamp | Duration, Duration) if adds || subtracts => Ok(left),
        (Duration, Timestamp) if adds => Ok(Timestamp),
        (String | OneOf(_), String | OneOf(_)) if adds => Ok(String),
        (List(_), List(_)) if adds => Ok(List(&Dyn)),
        _ => {
            let sign = call.func_name.trim_matches('_');
            let remedy = "convert one with int(), double(), string() or duration()";
            Err(format!("{sign} does not work on {} and {}; {remedy}", left.name(), right.name()))
        }
    }
}

fn result_of(function: &str) -> Type {
    match function {
        "size" | "int" | "indexOf" | "lastIndexOf" => Type::Int,
        _ if function.starts_with("get") => Type::Int,
        "double" => Type::Double,
        "timestamp" => Type::Timestamp,
        "duration" => Type::Duration,
        "string" | "trim" | "lowerAscii" | "upperAscii" | "replace" | "substring" | "join" => Type::String,
        "bool" | "contains" | "startsWith" | "endsWith" | "matches" => Type::Bool,
        "split" => Type::List(&Type::String),
        _ => Type::Dyn,
    }
}

fn type_of(literal: &LiteralValue) -> Type {
    match literal {
        LiteralValue::Boolean(_) => Type::Bool,
        LiteralValue::Int(_) => Type::Int,
        LiteralValue::Double(_) => Type::Double,
        LiteralValue::String(_) => Type::String,
        LiteralValue::Null => Type::Null,
        LiteralValue::Bytes(_) | LiteralValue::UInt(_) => Type::Dyn,
    }
}

/// Makes a lookup give the empty value unless `has_key`.
fn or_empty(lookup: &mut IdedExpr, has_key: Expr, values: Type) {
    let empty = if values == Type::Int { LiteralValue::Int(0.into()) } else { LiteralValue::String("".into()) };
    let [has_key, empty] = [has_key, Expr::Literal(empty)].map(|expr| IdedExpr { id: lookup.id, expr });
    lookup.expr = called(operators::CONDITIONAL, vec![has_key, std::mem::take(lookup), empty]);
}

fn called(function: &str, args: Vec<IdedExpr>) -> Expr {
    Expr::Call(CallExpr { func_name: function.into(), target: None, args })
}

/// A word of the expression by which its place in the rule can be found.
fn last_word(node: &IdedExpr) -> String {
    match &node.expr {
        Expr::Ident(name) => name.clone(),
        Expr::Select(select) => select.field.clone(),
        Expr::Call(call) if call.func_name.starts_with(char::is_alphabetic) => call.func_name.clone(),
        Expr::Call(call) => call.args.first().map(last_word).unwrap_or_default(),
        _ => String::new(),
    }
}

fn find(fields: Fields, name: &str) -> Option<(&'static str, Type)> {
    fields.iter().copied().find(|(known, _)| *known == name)
}

fn names(fields: Fields) -> String {
    fields.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

fn mistake(near: &str, message: String) -> Mistake {
    Mistake { near: near.into(), message }
}
