//! The functions that Kubernetes adds to CEL for quantities and semantic versions.

use std::cmp::Ordering;
use std::sync::Arc;

use cel::extractors::This;
use cel::objects::Opaque;
use cel::{Context, DeclarationError, Env, ExecutionError, ResolveResult, RuntimeOptions, Value, extensions};
use semver::Version;

/// A selector's loops may take so many steps for one device.
const MOST_ITERATIONS: u64 = 2_000;

#[derive(Debug, PartialEq, Eq)]
enum Measure {
    /// In thousandths.
    Quantity(i128),
    Version(Version),
}

impl Opaque for Measure {
    fn runtime_type_name(&self) -> &str {
        match self {
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Version(_) => "kubernetes.Semver",
        }
    }
}

pub(crate) fn quantity(text: &str) -> ResolveResult {
    let millis = tenon_k8s::parse_millis(text).map_err(|why| ExecutionError::function_error("quantity", why))?;
    Ok(Value::Opaque(Arc::new(Measure::Quantity(millis))))
}

pub(crate) fn version(text: &str) -> ResolveResult {
    let version = Version::parse(text).map_err(|why| ExecutionError::function_error("semver", why))?;
    Ok(Value::Opaque(Arc::new(Measure::Version(version))))
}

fn measure(value: &Value) -> Option<&Measure> {
    if let Value::Opaque(opaque) = value { opaque.downcast_ref() } else { None }
}

fn compare(left: &Value, right: &Value) -> Result<Ordering, ExecutionError> {
    match measure(left).zip(measure(right)) {
        Some((Measure::Quantity(left), Measure::Quantity(right))) => Ok(left.cmp(right)),
        Some((Measure::Version(left), Measure::Version(right))) => Ok(left.cmp_precedence(right)),
        _ => Err(ExecutionError::function_error("compareTo", "it takes two quantities or two versions")),
    }
}

/// A number that some measures have.
type Part = fn(&Measure) -> Option<i64>;

fn of_version(measure: &Measure, part: fn(&Version) -> u64) -> Option<i64> {
    if let Measure::Version(version) = measure { part(version).try_into().ok() } else { None }
}

fn whole_quantity(measure: &Measure) -> Option<i64> {
    let Measure::Quantity(millis) = measure else { return None };
    (millis % 1000 == 0).then(|| (millis / 1000).try_into().ok())?
}

type Comparison = fn(Ordering) -> Value;

pub(crate) fn environment() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    env.add_extension(extensions::strings)?;
    env.add_extension(extensions::bindings)?;
    env.add_extension(extensions::sets)?;
    env.set_options(RuntimeOptions::default().with_max_iterations(MOST_ITERATIONS));
    Ok(env)
}

pub(crate) fn context(env: Arc<Env>) -> Result<Context<'static, 'static>, DeclarationError> {
    let mut context = Context::with_env(env);
    context.add_function("quantity", |text: Arc<String>| quantity(&text))?;
    context.add_function("semver", |text: Arc<String>| version(&text))?;
    context.add_function("isQuantity", |text: Arc<String>| quantity(&text).is_ok())?;
    context.add_function("isSemver", |text: Arc<String>| version(&text).is_ok())?;
    let comparisons: [(&str, Comparison); 3] = [
        ("compareTo", |order| Value::Int(order as i64)),
        ("isGreaterThan", |order| order.is_gt().into()),
        ("isLessThan", |order| order.is_lt().into()),
    ];
    for (name, answer) in comparisons {
        context.add_function(name, move |This(left): This<Value>, right: Value| compare(&left, &right).map(answer))?;
    }
    let parts: [(&str, Part); 4] = [
        ("major", |it| of_version(it, |it| it.major)),
        ("minor", |it| of_version(it, |it| it.minor)),
        ("patch", |it| of_version(it, |it| it.patch)),
        ("asInteger", whole_quantity),
    ];
    for (name, part) in parts {
        context.add_function(name, move |This(value): This<Value>| -> ResolveResult {
            let number = measure(&value).and_then(part).map(Value::Int);
            number.ok_or_else(|| ExecutionError::function_error(name, "the value has none"))
        })?;
    }
    Ok(context)
}
