# For `promtool test rules`. It checks when the alerts fire, and for which labels.
rule_files: [../../deploy/chart/files/alerts.yaml]
tests:
  - name: a stopped rollout fires at once, and a running one does not
    interval: 1m
    input_series:
      - {series: 'tenon_rollout_stopped{pool="web"}', values: 0 1}
      - {series: 'tenon_rollout_stopped{pool="batch"}', values: 0 0}
    promql_expr_test:
      - expr: count by (pool) (ALERTS{alertname="TenonRolloutStopped", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{pool="web"}', value: 1}]
  - name: only a limit above 0 can be near
    interval: 1m
    input_series:
      - {series: 'tenon_pool_capacity{pool="web", resource="cpu"}', values: 96x20}
      - {series: 'tenon_pool_limit{pool="web", resource="cpu"}', values: 100x20}
      - {series: 'tenon_pool_capacity{pool="web", resource="nodes"}', values: 9x20}
      - {series: 'tenon_pool_limit{pool="web", resource="nodes"}', values: 20x20}
      - {series: 'tenon_pool_capacity{pool="closed", resource="cpu"}', values: 8x20}
      - {series: 'tenon_pool_limit{pool="closed", resource="cpu"}', values: 0x20}
      - {series: 'tenon_pool_capacity{pool="unlimited", resource="cpu"}', values: 8x20}
    promql_expr_test:
      - expr: count by (pool, resource) (ALERTS{alertname="TenonPoolNearLimit", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{pool="web", resource="cpu"}', value: 1}]
  - name: lasting throttling fires, and one burst does not
    interval: 1m
    input_series:
      - {series: 'tenon_aws_calls_total{action="ec2:CreateFleet", outcome="Throttled"}', values: 0+1x30}
      - {series: 'tenon_aws_calls_total{action="ec2:CreateTags", outcome="Throttled"}', values: 0 50x29}
    promql_expr_test:
      - expr: count by (action) (last_over_time(ALERTS{alertname="TenonAwsThrottled", alertstate="firing"}[30m]))
        eval_time: 30m
        exp_samples: [{labels: '{action="ec2:CreateFleet"}', value: 1}]
  - name: pods that keep waiting long fire, until they are bound quickly again
    interval: 1m
    input_series:
      - {series: 'tenon_pod_startup_seconds_bucket{until="Bound", le="300"}', values: 0+5x20 110+10x20}
      - {series: 'tenon_pod_startup_seconds_bucket{until="Bound", le="600"}', values: 0+10x41}
      - {series: 'tenon_pod_startup_seconds_bucket{until="Bound", le="+Inf"}', values: 0+10x41}
    promql_expr_test:
      - expr: count(ALERTS{alertname="TenonPodsStartSlowly", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="TenonPodsStartSlowly", alertstate="firing"})
        eval_time: 40m
        exp_samples: []
