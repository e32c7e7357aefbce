//! Creates launch templates as launches need them, and deletes those that none does.

use std::time::{Instant, SystemTime};

use aws_sdk_ec2::types::*;

use crate::client::Aws;
use crate::fault::{Called, Fault};
use crate::tags;
use crate::template::Template;

impl Aws {
    pub(crate) async fn ensure_template(&self, Template { name, data, tags }: &Template) -> Result<(), Fault> {
        let mut used = self.templates.last_use(name).lock_owned().await;
        if used.is_none() {
            self.fleets.pace.acquire_one().await;
            let request =
                self.ec2.create_launch_template().launch_template_name(name).launch_template_data(data.clone());
            let request = request.tag_specifications(tags::specification(ResourceType::LaunchTemplate, tags));
            match request.send().await.called("ec2:CreateLaunchTemplate") {
                Err(fault) if !fault.code.ends_with("AlreadyExistsException") => return Err(fault),
                _ => {}
            }
        }
        *used = Some(Instant::now());
        Ok(())
    }

    pub(crate) async fn own_templates(&self) -> Result<Vec<LaunchTemplate>, Fault> {
        let request =
            self.ec2.describe_launch_templates().filters(tags::tag_filter(tags::CLUSTER, &self.options.cluster));
        request.into_paginator().page_size(200).items().send().try_collect().await.called("ec2:DescribeLaunchTemplates")
    }

    pub(crate) async fn collect_templates(&self) -> Result<(), Fault> {
        let idle = self.options.settle_time * 5;
        let is_old = |it: &&LaunchTemplate| {
            let made = it.create_time.and_then(|at| SystemTime::try_from(at).ok());
            made.is_some_and(|made| made.elapsed().is_ok_and(|age| age > idle))
        };
        for name in self.own_templates().await?.iter().filter(is_old).filter_map(|it| it.launch_template_name()) {
            let mut used = self.templates.last_use(name).lock_owned().await;
            if name.starts_with("tenon-") && used.is_none_or(|used| used.elapsed() > idle) {
                *used = None;
                self.templates.forget(name);
                self.ec2
                    .delete_launch_template()
                    .launch_template_name(name)
                    .send()
                    .await
                    .called("ec2:DeleteLaunchTemplate")?;
            }
        }
        Ok(())
    }
}
