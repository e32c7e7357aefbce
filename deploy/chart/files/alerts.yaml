groups:
  - name: tenon
    rules:
      - alert: TenonHasNoLeader
        expr: absent(tenon_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica decides, so pending pods get no nodes."}
      - alert: TenonNotSynced
        expr: absent(tenon_synced == 1)
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "No replica has a current view of the cluster. The operator's log says what it cannot read."}
      - alert: TenonStuck
        expr: time() - max(tenon_last_step_timestamp_seconds > 0) > 120
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The controller has stopped taking steps. Its /healthz says why."}
      - alert: TenonPodsLeftToKarpenter
        expr: sum(increase(tenon_events_total{reason="KarpenterTimedOut"}[15m])) > 0 or max(tenon_pods_left_to_karpenter) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Pods wait for Karpenter. If it is stopped, set the limits of its pools to 0."}
      - alert: TenonPodsUnschedulable
        expr: max(tenon_pods_unschedulable) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Some pods get no node. `tenon plan --live` says why."}
      - alert: TenonCallsFailing
        expr: sum by (verb) (rate(tenon_commands_total{outcome="Failed"}[10m])) / sum by (verb) (rate(tenon_commands_total[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Most {{ $labels.verb }} calls fail. The operator's log says why."}
      - alert: TenonPolicyNotLoaded
        expr: max(tenon_policies_not_loaded) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "A policy has no live version, so its pods may be waiting. Its status says why."}
      - alert: TenonDecisionsSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(tenon_decision_seconds_bucket[15m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Decisions take over five seconds. Give the operator more CPU."}
      - alert: TenonNodesDoNotStart
        expr: max by (class) (tenon_failed_starts) >= 2
        labels: {severity: critical}
        annotations: {summary: "Nodes of class {{ $labels.class }} do not start. Its NodePools' conditions say why."}
      - alert: TenonPricesNotLive
        expr: max(tenon_price_fallbacks) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Plans use stand-in prices. The operator's log says why."}
      - alert: TenonCloudFailing
        expr: sum by (task) (increase(tenon_cloud_failures_total[15m])) > 3
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The task {{ $labels.task }} cannot reach AWS. `tenon doctor` says why."}
