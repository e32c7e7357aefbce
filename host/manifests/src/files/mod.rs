//! From paths to the JSON values of the objects in them, each with its place.

mod batch;
mod locate;
mod objects;
mod origin;
mod placeholder;
mod scalar;
mod source;
pub(crate) mod traps;
pub(crate) mod uncounted;
mod yaml;

pub(crate) use self::batch::Batch;
pub use self::batch::{MigratedFiles, migrate_files, migrate_source};
pub(crate) use self::objects::read_objects;
pub use self::objects::{read_document, read_values};
pub use self::origin::Origin;
pub(crate) use self::origin::subject;
pub use self::source::Source;
pub(crate) use self::source::for_each_source;
