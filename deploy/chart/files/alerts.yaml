groups:
  - name: tenon
    rules:
      - alert: TenonHasNoLeader
        expr: absent(tenon_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica decides, so pending pods get no nodes."
          runbook: docs/platform/runbook.md#tenonhasnoleader
      - alert: TenonNotSynced
        expr: absent(tenon_synced == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No replica has a current view of the cluster. The operator's log says what it cannot read."
          runbook: docs/platform/runbook.md#tenonnotsynced
      - alert: TenonStuck
        expr: time() - max(tenon_last_step_timestamp_seconds > 0) > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The controller has stopped taking steps. Its /healthz says why."
          runbook: docs/platform/runbook.md#tenonstuck
      - alert: TenonPodsLeftToKarpenter
        expr: sum(increase(tenon_events_total{reason="KarpenterTimedOut"}[15m])) > 0 or max(tenon_pods_left_to_karpenter) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Pods wait for Karpenter. If it is stopped, set the limits of its pools to 0."
          runbook: docs/platform/runbook.md#tenonpodslefttokarpenter
      - alert: TenonPodsUnschedulable
        expr: max(tenon_pods_unschedulable) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Some pods get no node. `tenon plan --live` says why."
          runbook: docs/platform/runbook.md#tenonpodsunschedulable
      - alert: TenonCallsFailing
        expr: sum by (verb) (rate(tenon_commands_total{outcome="Failed"}[10m])) / sum by (verb) (rate(tenon_commands_total[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Most {{ $labels.verb }} calls fail. The operator's log says why."
          runbook: docs/platform/runbook.md#tenoncallsfailing
      - alert: TenonPolicyNotLoaded
        expr: max(tenon_policies_not_loaded) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A policy has no live version, so its pods may be waiting. Its status says why."
          runbook: docs/platform/runbook.md#tenonpolicynotloaded
      - alert: TenonDecisionsSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(tenon_decision_seconds_bucket[15m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Decisions take over five seconds. Give the operator more CPU."
          runbook: docs/platform/runbook.md#tenondecisionsslow
      - alert: TenonNodesDoNotStart
        expr: max by (class) (tenon_failed_starts) >= 2
        labels: {severity: critical}
        annotations:
          summary: "Nodes of class {{ $labels.class }} do not start. Its NodePools' conditions say why."
          runbook: docs/platform/runbook.md#tenonnodesdonotstart
      - alert: TenonPricesNotLive
        expr: max(tenon_price_fallbacks) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Plans use stand-in prices. The operator's log says why."
          runbook: docs/platform/runbook.md#tenonpricesnotlive
      - alert: TenonCloudFailing
        expr: sum by (task) (increase(tenon_cloud_failures_total[15m])) > 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The task {{ $labels.task }} cannot reach AWS. `tenon doctor` says why."
          runbook: docs/platform/runbook.md#tenoncloudfailing
      - alert: TenonAwsThrottled
        expr: sum by (action) (increase(tenon_aws_calls_total{outcome="Throttled"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "AWS keeps throttling {{ $labels.action }}, even after retries."
          runbook: docs/platform/runbook.md#tenonawsthrottled
      - alert: TenonRolloutStopped
        expr: max by (pool) (tenon_rollout_stopped) == 1
        labels: {severity: warning}
        annotations:
          summary: "The rollout of pool {{ $labels.pool }} has stopped. `tenon rollout status {{ $labels.pool }}` says why."
          runbook: docs/platform/runbook.md#tenonrolloutstopped
      - alert: TenonPoolNearLimit
        expr: max by (pool, resource) (tenon_pool_capacity) / max by (pool, resource) (tenon_pool_limit > 0) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} uses over 90% of its limit on {{ $labels.resource }}."
          runbook: docs/platform/runbook.md#tenonpoolnearlimit
      - alert: TenonPodsStartSlowly
        expr: histogram_quantile(0.9, sum by (le) (rate(tenon_pod_startup_seconds_bucket{until="Bound"}[15m]))) > 300
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Of the pods that wait for a node, over a tenth wait more than five minutes."
          runbook: docs/platform/runbook.md#tenonpodsstartslowly
