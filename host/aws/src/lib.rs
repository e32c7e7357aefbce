//! The EC2, Outpost and Fargate launchers. No other crate uses the AWS SDK.

mod catalog;
mod class;
mod cluster;
mod doctor;
mod fargate;
mod fault;
mod fleet;
pub mod iam;
mod instances;
mod outpost;
mod prices;
mod queue;
mod reaction;
mod tags;
mod template;
mod user_data;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region};
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use tenon_cloud::{Class, Cloud, CloudNotice, Kept, Launcher, Listed, LiveCatalog};
use tenon_crd::NodeClassStatus;
use tenon_model::{Catalog, Claim, Launched, ProviderId};

pub use crate::outpost::SubnetRequest;

/// Longer than a long poll of the queue.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub cluster: String,
    /// `None` for the SDK's own setting.
    pub region: Option<String>,
    /// The name of the SQS queue for interruptions.
    pub queue: Option<String>,
    /// How long EC2 may take to list a new instance.
    pub settle_time: Duration,
}

pub struct Aws {
    options: Options,
    region: String,
    ec2: aws_sdk_ec2::Client,
    eks: aws_sdk_eks::Client,
    iam: aws_sdk_iam::Client,
    outposts: aws_sdk_outposts::Client,
    pricing: aws_sdk_pricing::Client,
    sqs: aws_sdk_sqs::Client,
    ssm: aws_sdk_ssm::Client,
    cluster: cluster::Cache,
    catalog: Mutex<Arc<Catalog>>,
    prices: Mutex<prices::Prices>,
    classes: class::Classes,
    templates: template::Templates,
    fleets: fleet::Fleets,
    terminations: instances::Terminations,
    /// EKS changes one Fargate profile at a time. It says whether any class has called for one.
    profile_turn: tokio::sync::Mutex<bool>,
    queue_url: tokio::sync::OnceCell<String>,
}

impl Aws {
    /// Takes credentials and endpoints from the SDK's usual places. It calls nothing yet.
    pub async fn new(options: Options) -> Result<Self, String> {
        let http =
            aws_smithy_http_client::Builder::new().tls_provider(Provider::Rustls(CryptoMode::Ring)).build_https();
        let timeouts = TimeoutConfig::builder().connect_timeout(Duration::from_secs(5));
        let mut loader = aws_config::defaults(BehaviorVersion::latest())
            .http_client(http)
            .retry_config(RetryConfig::standard().with_max_attempts(4).with_initial_backoff(Duration::from_millis(250)))
            .timeout_config(timeouts.operation_attempt_timeout(CALL_TIMEOUT).build());
        if let Some(region) = &options.region {
            loader = loader.region(Region::new(region.clone()));
        }
        let config = loader.load().await;
        let region = config.region().ok_or("no AWS region is set; give --region, or set AWS_REGION")?.to_string();
        let pricing =
            aws_sdk_pricing::config::Builder::from(&config).region(Region::from_static(prices::home(&region)));
        let ec2 = aws_sdk_ec2::Client::new(&config);
        Ok(Self {
            options,
            region,
            terminations: instances::Terminations::start(ec2.clone()),
            ec2,
            eks: aws_sdk_eks::Client::new(&config),
            iam: aws_sdk_iam::Client::new(&config),
            outposts: aws_sdk_outposts::Client::new(&config),
            pricing: aws_sdk_pricing::Client::from_conf(pricing.build()),
            sqs: aws_sdk_sqs::Client::new(&config),
            ssm: aws_sdk_ssm::Client::new(&config),
            cluster: Default::default(),
            catalog: Default::default(),
            prices: Default::default(),
            classes: Default::default(),
            templates: Default::default(),
            fleets: Default::default(),
            profile_turn: Default::default(),
            queue_url: Default::default(),
        })
    }
}

impl Launcher for Aws {
    async fn launch(&self, claim: &Claim) -> Result<Launched, String> {
        Ok(self.launch_fleet(claim).await?)
    }

    async fn terminate(&self, claim: &Claim, spared: &[ProviderId]) -> Result<(), String> {
        Ok(self.end_instances(claim, spared).await?)
    }
}

impl Cloud for Aws {
    async fn catalog(&self) -> Result<LiveCatalog, String> {
        Ok(self.discover_catalog().await?)
    }

    fn adopt(&self, catalog: Arc<Catalog>) {
        *lock(&self.catalog) = catalog;
    }

    async fn resolve(&self, class: &Class) -> Result<NodeClassStatus, String> {
        Ok(self.resolve_class(class, class::Purpose::Launching).await?)
    }

    async fn doubts(&self) {
        self.classes.doubted.notified().await;
    }

    async fn instances(&self) -> Result<Vec<Listed>, String> {
        Ok(self.own_instances(None).await?.iter().filter_map(instances::listed).collect())
    }

    async fn collect(&self, leaked: &[ProviderId], kept: &Kept) -> Result<(), String> {
        self.classes.keep_only(&kept.classes);
        self.fleets.forget_old();
        let (ended, templates, profiles) =
            tokio::join!(self.end_leaked(leaked), self.collect_templates(), self.collect_profiles(kept));
        Ok(ended.and(templates).and(profiles)?)
    }

    async fn notices(&self) -> Result<Vec<CloudNotice>, String> {
        Ok(self.receive().await?)
    }

    async fn dismiss(&self, notice: &CloudNotice) -> Result<(), String> {
        Ok(self.delete_message(notice).await?)
    }
}

/// What these locks guard is whole between any two statements.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Names a resource after its contents.
fn digest(contents: &serde_json::Value, length: usize) -> String {
    use sha2::Digest;
    let hash = sha2::Sha256::digest(contents.to_string());
    hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>()[..length].into()
}
