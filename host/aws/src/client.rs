//! The SDK's clients for one account and region. Most other files add methods to `Aws`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use tenon_model::Catalog;

use crate::state::classes::Classes;
use crate::state::cluster::Cache;
use crate::state::fleets::Fleets;
use crate::state::prices::{Prices, home};
use crate::state::templates::Templates;
use crate::state::terminations::Terminations;

/// Longer than a long poll of the queue.
pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub cluster: String,
    /// `None` for the SDK's own setting.
    pub region: Option<String>,
    /// The name of the SQS queue for interruptions.
    pub queue: Option<String>,
    /// How long EC2 may take to list a new instance.
    pub settle_time: Duration,
    pub stated: StatedCluster,
    /// The price list cannot be reached.
    pub is_isolated: bool,
    pub skips_dry_runs: bool,
}

/// Each takes the place of what EKS says. With all four, EKS is not asked.
#[derive(Clone, Debug, Default)]
pub struct StatedCluster {
    pub endpoint: Option<String>,
    pub authority: Option<String>,
    pub service_range: Option<String>,
    pub version: Option<String>,
}

/// A user and a password.
type Login = (String, String);

pub struct Aws {
    pub(crate) options: Options,
    pub(crate) region: String,
    pub(crate) ec2: aws_sdk_ec2::Client,
    pub(crate) ecr: aws_sdk_ecr::Client,
    pub(crate) eks: aws_sdk_eks::Client,
    pub(crate) iam: aws_sdk_iam::Client,
    pub(crate) outposts: aws_sdk_outposts::Client,
    pub(crate) pricing: aws_sdk_pricing::Client,
    pub(crate) savings_plans: aws_sdk_savingsplans::Client,
    pub(crate) sqs: aws_sdk_sqs::Client,
    pub(crate) ssm: aws_sdk_ssm::Client,
    pub(crate) zonal_shift: aws_sdk_arczonalshift::Client,
    /// For ECR, by region.
    pub(crate) logins: Mutex<BTreeMap<String, (Instant, Login)>>,
    pub(crate) cluster: Cache,
    pub(crate) catalog: Mutex<Arc<Catalog>>,
    pub(crate) prices: Mutex<Prices>,
    pub(crate) classes: Classes,
    pub(crate) templates: Templates,
    pub(crate) fleets: Fleets,
    pub(crate) terminations: Terminations,
    /// EKS changes one Fargate profile at a time. It says whether any class has called for one.
    pub(crate) profile_turn: tokio::sync::Mutex<bool>,
    pub(crate) queue_url: tokio::sync::OnceCell<String>,
}

impl Aws {
    /// Takes credentials, endpoints and proxies from the SDK's usual places. It calls nothing yet.
    pub async fn new(options: Options) -> Result<Self, String> {
        let http = aws_smithy_http_client::Builder::new().build_with_connector_fn(|settings, components| {
            let mut connector = aws_smithy_http_client::Connector::builder().proxy_config(ProxyConfig::from_env());
            connector
                .set_connector_settings(settings.cloned())
                .set_sleep_impl(components.and_then(|it| it.sleep_impl()));
            connector.tls_provider(Provider::Rustls(CryptoMode::Ring)).build()
        });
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
        let pricing = aws_sdk_pricing::config::Builder::from(&config).region(Region::from_static(home(&region)));
        let ec2 = aws_sdk_ec2::Client::new(&config);
        Ok(Self {
            options,
            region,
            terminations: Terminations::start(ec2.clone()),
            ec2,
            ecr: aws_sdk_ecr::Client::new(&config),
            eks: aws_sdk_eks::Client::new(&config),
            iam: aws_sdk_iam::Client::new(&config),
            outposts: aws_sdk_outposts::Client::new(&config),
            pricing: aws_sdk_pricing::Client::from_conf(pricing.build()),
            savings_plans: aws_sdk_savingsplans::Client::new(&config),
            sqs: aws_sdk_sqs::Client::new(&config),
            ssm: aws_sdk_ssm::Client::new(&config),
            zonal_shift: aws_sdk_arczonalshift::Client::new(&config),
            logins: Default::default(),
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
