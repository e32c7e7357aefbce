//! The flags that name an AWS account and a cluster, and the connection to them.

use tenon_aws::{Aws, Options};

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct AccountArgs {
    /// The EKS cluster
    #[arg(long, env = "TENON_CLUSTER_NAME", value_name = "NAME")]
    pub(crate) cluster_name: Option<String>,
    /// The AWS region [default: that of AWS_REGION, the profile or the instance]
    #[arg(long, env = "TENON_REGION", value_name = "NAME")]
    pub(crate) region: Option<String>,
    /// The SQS queue that gets EC2's interruption events
    #[arg(long, env = "TENON_INTERRUPTION_QUEUE", value_name = "NAME")]
    pub(crate) interruption_queue: Option<String>,
}

impl AccountArgs {
    pub fn options(&self) -> Result<Options, Failure> {
        // It goes into filters and policies, where * and ? would match other clusters.
        let is_name = |name: &String| !name.is_empty() && !name.contains(['*', '?']);
        let missing = || Failure::Input("give the EKS cluster's name, with --cluster-name".into());
        let cluster = self.cluster_name.clone().filter(is_name).ok_or_else(missing)?;
        Ok(Options {
            cluster,
            region: self.region.clone(),
            queue: self.interruption_queue.clone(),
            ..Options::default()
        })
    }
}

pub(super) fn with_aws<T>(options: Options, work: impl AsyncFnOnce(Aws) -> Result<T, String>) -> Result<T, Failure> {
    let attempt = async {
        Ok(match Aws::new(options).await {
            Ok(aws) => work(aws).await.map_err(Failure::Other),
            Err(why) => Err(Failure::Input(why)),
        })
    };
    crate::waiting::block_on(attempt).map_err(Failure::Other)?
}
