//! The overview for whoever is on call. The leader `publish`es it as an object, so that RBAC decides who sees it and an
//! open page costs the operator nothing. `tenon ui` runs the `server`, which reads it with the user's own kubeconfig.

mod ideal;
mod last;
mod publish;
mod server;

pub use self::last::LastOverview;
pub(crate) use self::publish::Publisher;
pub use self::server::PageServer;
