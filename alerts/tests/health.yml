rule_files: [../mongowatch.health.yml]
evaluation_interval: 1m
tests:
  # The watcher dies, and its standby may not take over.
  - interval: 1m
    input_series:
      - {series: 'up{job="mongowatch",instance="a"}', values: 1 1 0+0x10}
      - {series: 'mongowatch_cluster_role{cluster="prod",instance="a"}', values: 1 1 stale}
      - {series: 'mongowatch_cluster_role{cluster="prod",instance="b"}', values: 0+0x12}
      - {series: 'mongowatch_up{cluster="prod",instance="b"}', values: 1+0x12}
    alert_rule_test:
      - {eval_time: 4m, alertname: MongowatchNoWatcher, exp_alerts: []}
      - {eval_time: 6m, alertname: MongowatchAgentDown, exp_alerts: []}
      - eval_time: 5m
        alertname: MongowatchNoWatcher
        exp_alerts:
          - exp_labels: {cluster: prod, severity: critical}
            exp_annotations: {summary: No agent is watching prod., runbook: docs/runbooks/MongowatchNoWatcher.md}
      - eval_time: 7m
        alertname: MongowatchAgentDown
        exp_alerts:
          - exp_labels: {job: mongowatch, instance: a, severity: warning}
            exp_annotations: {summary: The mongowatch agent at a does not answer., runbook: docs/runbooks/MongowatchAgentDown.md}

  # One router away is no outage; both are. A stream falls behind, and two detectors go blind.
  - interval: 1m
    input_series:
      - {series: 'mongowatch_build_info{cluster="prod",url="http://a"}', values: 1+0x20}
      - {series: 'mongowatch_up{cluster="prod",instance="a"}', values: 0+0x20}
      - {series: 'mongowatch_up{cluster="prod",instance="b"}', values: 1+0x4 0+0x15}
      - {series: 'mongowatch_stream_lag_seconds{cluster="prod",shard="s1"}', values: 0 0 120+0x18}
      - {series: 'mongowatch_stream_lag_seconds{cluster="prod"}', values: 0 0 120+0x18}
      - {series: 'mongowatch_detector_blind{cluster="prod",detector="reshard"}', values: 0 1+0x19}
      - {series: 'mongowatch_detector_blind{cluster="prod",detector="hot_shard"}', values: 0 1+0x19}
    alert_rule_test:
      - {eval_time: 6m, alertname: MongowatchDatabaseUnreachable, exp_alerts: []}
      - {eval_time: 6m, alertname: MongowatchStreamStalled, exp_alerts: []}
      - {eval_time: 15m, alertname: MongowatchDetectorBlind, exp_alerts: []}
      - eval_time: 7m
        alertname: MongowatchDatabaseUnreachable
        exp_alerts:
          - exp_labels: {cluster: prod, severity: critical}
            exp_annotations: {summary: No agent can reach prod., runbook_url: "http://a/runbooks/MongowatchDatabaseUnreachable"}
      - eval_time: 7m
        alertname: MongowatchStreamStalled
        exp_alerts:
          - exp_labels: {cluster: prod, shard: s1, severity: warning}
            exp_annotations: {summary: The change stream of s1 in prod is 2m 0s behind., runbook_url: "http://a/runbooks/MongowatchStreamStalled"}
          - exp_labels: {cluster: prod, severity: warning}
            exp_annotations: {summary: The change stream of prod is 2m 0s behind., runbook_url: "http://a/runbooks/MongowatchStreamStalled"}
      - eval_time: 16m
        alertname: MongowatchDetectorBlind
        exp_alerts:
          - exp_labels: {cluster: prod, severity: warning}
            exp_annotations: {summary: 2 detectors cannot see prod., runbook_url: "http://a/runbooks/MongowatchDetectorBlind"}

  # A refused login is no outage. Two watchers of one cluster may share its name, and those of two clusters may not.
  - interval: 1m
    input_series:
      - {series: 'mongowatch_build_info{cluster="prod",url="http://a"}', values: 1+0x40}
      - {series: 'mongowatch_up{cluster="prod",instance="a"}', values: 0+0x40}
      - {series: 'mongowatch_login_failing{cluster="prod",instance="a"}', values: 1+0x40}
      - {series: 'mongowatch_cluster_info{cluster="prod",cluster_id="1",instance="a"}', values: 1+0x40}
      - {series: 'mongowatch_cluster_info{cluster="prod",cluster_id="1",instance="b"}', values: 1+0x40}
      - {series: 'mongowatch_cluster_info{cluster="prod",cluster_id="2",instance="c"}', values: _x20 1+0x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: MongowatchDatabaseUnreachable, exp_alerts: []}
      - {eval_time: 19m, alertname: MongowatchClusterNameShared, exp_alerts: []}
      - eval_time: 3m
        alertname: MongowatchCannotLogIn
        exp_alerts:
          - exp_labels: {cluster: prod, severity: warning}
            exp_annotations: {summary: "No agent can log in to prod, so it is not being watched.", runbook_url: "http://a/runbooks/MongowatchCannotLogIn"}
      - eval_time: 37m
        alertname: MongowatchClusterNameShared
        exp_alerts:
          - exp_labels: {cluster: prod, severity: warning}
            exp_annotations: {summary: 2 different clusters report as prod., runbook_url: "http://a/runbooks/MongowatchClusterNameShared"}
