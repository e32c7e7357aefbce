//! The variables that each kind of rule sees, and their types.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Null,
    Bool,
    Int,
    Double,
    String,
    /// A string that is one of these.
    OneOf(&'static [&'static str]),
    Timestamp,
    Duration,
    List(&'static Type),
    /// By string. A key that it lacks reads as the empty string, or as zero.
    Map(&'static Type),
    Record(Fields),
    /// A field that `has` may find absent. It then reads as a stand-in.
    Optional(&'static Type),
    /// Known only when the rule runs.
    Dyn,
}

pub type Fields = &'static [(&'static str, Type)];

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "null, which no field ever is (see has())",
            Self::Bool => "true or false",
            Self::Int | Self::Double => "a number",
            Self::String | Self::OneOf(_) => "a string",
            Self::Timestamp => "a timestamp",
            Self::Duration => "a duration",
            Self::List(_) => "a list",
            Self::Map(_) | Self::Record(_) => "a map",
            Self::Optional(inner) => inner.name(),
            Self::Dyn => "any value",
        }
    }

    /// Whether a value of one type can ever equal one of the other.
    pub fn is_like(self, other: Self) -> bool {
        self == Self::Dyn || other == Self::Dyn || self.name() == other.name()
    }
}

const CAPACITY_TYPE: Type = Type::OneOf(&["on-demand", "spot", "reserved"]);

const INSTANCE: Fields = &[
    ("name", Type::String),
    ("family", Type::String),
    ("size", Type::String),
    ("architecture", Type::OneOf(&["amd64", "arm64"])),
    ("cpuManufacturer", Type::OneOf(&["amd", "apple", "aws", "intel", "nvidia"])),
    ("generation", Type::Int),
    ("cpuMillis", Type::Int),
    ("memoryMib", Type::Int),
    ("gpus", Type::Int),
    ("gpuName", Type::String),
    ("gpuMemoryMib", Type::Int),
    ("accelerators", Type::Int),
    ("localNvmeGb", Type::Int),
    ("networkMbps", Type::Int),
    ("ebsMbps", Type::Int),
    ("bareMetal", Type::Bool),
    ("burstable", Type::Bool),
];

const OFFERING: Fields = &[
    ("zone", Type::String),
    ("capacityType", CAPACITY_TYPE),
    ("pricePerHour", Type::Double),
    ("pool", Type::String),
    ("launcher", Type::OneOf(&["ec2", "outpost", "fargate"])),
];

const WORKLOAD: (&str, Type) = (
    "workload",
    Type::Record(&[
        ("namespace", Type::String),
        ("owner", Type::String),
        ("labels", Type::Map(&Type::String)),
        ("annotations", Type::Map(&Type::String)),
        ("requests", Type::Map(&Type::Int)),
        ("priority", Type::Int),
        ("replicas", Type::Int),
        ("readyReplicas", Type::Int),
        ("rollingOut", Type::Bool),
    ]),
);

const DATA: (&str, Type) = ("data", Type::Map(&Type::String));

const NODE: Type = Type::Record(&[
    ("name", Type::String),
    ("pool", Type::String),
    ("instanceType", Type::String),
    ("zone", Type::String),
    ("capacityType", CAPACITY_TYPE),
    ("pricePerHour", Type::Double),
    ("createdAt", Type::Optional(&Type::Timestamp)),
]);

const POD: Type = Type::Record(&[
    ("name", Type::String),
    ("node", Type::String),
    ("startedAt", Type::Optional(&Type::Timestamp)),
    ("destination", NODE),
]);

const IMAGE: Type = Type::Record(&[("id", Type::String), ("createdAt", Type::Optional(&Type::Timestamp))]);

const CAUSES: &[&str] = &[
    "Image",
    "NodePool",
    "NodeClass",
    "Requirements",
    "NodeDeadline",
    "Maintenance",
    "Startup",
    "Handover",
    "Policy",
    "Rebalance",
    "Rollback",
];

const MOVE: Fields = &[
    ("savingsPerHour", Type::Double),
    ("removed", Type::List(&NODE)),
    ("added", Type::List(&NODE)),
    ("pods", Type::List(&POD)),
];

/// For `keep`, `prefer` and `score`.
pub const OF_OFFERINGS: Fields =
    &[("instance", Type::Record(INSTANCE)), ("offering", Type::Record(OFFERING)), WORKLOAD, DATA];

pub const OF_ALLOW: Fields = &[
    ("now", Type::Timestamp),
    ("reason", Type::OneOf(&["Empty", "Underutilized", "Drifted", "Expired", "Unhealthy"])),
    ("node", Type::Record(&[("deadline", Type::Optional(&Type::Timestamp))])),
    ("drift", Type::Record(&[("cause", Type::OneOf(CAUSES)), ("image", Type::Optional(&IMAGE))])),
    WORKLOAD,
    DATA,
];

pub const OF_APPROVE: Fields = &[("now", Type::Timestamp), ("move", Type::Record(MOVE)), WORKLOAD, DATA];

/// The hidden field that says whether an optional one is there.
pub fn presence_of(field: &str) -> String {
    format!("@{field}")
}

/// The variable that stands for a field of `instance` or `offering`. Only the fields that a rule reads are then built.
pub fn column(field: &str) -> String {
    format!("@{field}")
}
