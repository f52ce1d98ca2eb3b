  # A watcher that has looked for 15 minutes lets a held alert go, although its rotation is not through.
  - interval: 1m
    input_series:
      - {series: 'mongowatch_alert{cluster="prod",kind="KIND",severity="warning"}', values: 1 1 stale}
      - {series: 'mongowatch_detector_settled{cluster="prod",detector="KIND"}', values: 0 0 0 0}
      - {series: 'mongowatch_watching_seconds{cluster="prod"}', values: 760 820 880 940}
    promql_expr_test:
      - {expr: 'count(ALERTS)', eval_time: 2m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: 'count(ALERTS)', eval_time: 3m, exp_samples: []}
  # A finding that is not alerting is silent. Two agents make one alert, with the user's labels, and it is held.
  - interval: 1m
    input_series:
      - {series: 'mongowatch_finding{cluster="prod",kind="KIND",severity="warning"}', values: 1 1 1 1}
      - {series: 'mongowatch_alert{cluster="prod",kind="KIND",severity="warning",routed="true",team="pay",instance="a",pod="a"}', values: _ 1 stale}
      - {series: 'mongowatch_alert{cluster="prod",kind="KIND",severity="warning",routed="true",team="pay",instance="b",pod="b"}', values: _ 1 stale}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 0m, exp_samples: []}
      - expr: ALERTS
        eval_time: 1m
        exp_samples: &routed
          - {labels: 'ALERTS{alertname="ALERT",alertstate="firing",cluster="prod",kind="KIND",severity="warning",team="pay"}', value: 1}
      - {expr: ALERTS, eval_time: 3m, exp_samples: *routed}
  # A muted alert stays open and inhibited, also while the agent is away. A renewal is a second alert. All end together.
  - interval: 1m
    input_series:
      - {series: 'mongowatch_alert{cluster="prod",kind="KIND",severity="critical"}', values: 1 1 0 stale 0 0 stale}
      - {series: 'mongowatch_alert{cluster="prod",kind="KIND",severity="critical",renewal="1",routed="true"}', values: _ _ _ _ _ 1 stale}
      - {series: 'mongowatch_alert_text{cluster="prod",kind="KIND",severity="critical",outcome="o"}', values: _ _ _ _ _ _ 0 0 0 stale}
      - {series: 'mongowatch_detector_settled{cluster="prod",detector="KIND"}', values: 1 1 1 stale 1 1 1 1 1 1 1}
    promql_expr_test:
      - {expr: 'ALERTS{severity="none"}', eval_time: 1m, exp_samples: []}
      - expr: ALERTS
        eval_time: 2m
        exp_samples: &muted
          - {labels: 'ALERTS{alertname="ALERT",alertstate="firing",cluster="prod",kind="KIND",severity="critical"}', value: 1}
          - {labels: 'ALERTS{alertname="MongowatchMuted",alertstate="firing",cluster="prod",kind="KIND",muted_severity="critical",severity="none"}', value: 1}
      - {expr: ALERTS, eval_time: 3m, exp_samples: *muted}
      - {expr: 'ALERTS{renewal=""}', eval_time: 6m, exp_samples: *muted}
      - {expr: 'count(ALERTS{renewal="1"})', eval_time: 5m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: ALERTS, eval_time: 7m, exp_samples: []}
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
  # An agent that knows a finding only as muted keeps its alert open, also over a restart, and opens no other.
  - interval: 1m
    input_series:
      - {series: 'mongowatch_alert{cluster="prod",kind="KIND",severity="critical"}', values: 1 1 stale}
      - {series: 'mongowatch_muted{cluster="prod",kind="KIND",severity="critical"}', values: _ _ _ 1x20 stale 1 stale}
      - {series: 'mongowatch_muted{cluster="prod",kind="KIND",severity="warning"}', values: 1x30}
      - {series: 'mongowatch_alert_text{cluster="prod",kind="KIND",severity="critical",outcome="o"}', values: _x26 0 0 0 stale}
      - {series: 'mongowatch_detector_settled{cluster="prod",detector="KIND"}', values: 1 1 stale 1x20 stale 1x10}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 3m, exp_samples: *muted}
      - {expr: ALERTS, eval_time: 24m, exp_samples: *muted}
      - {expr: ALERTS, eval_time: 26m, exp_samples: *muted}
      - {expr: ALERTS, eval_time: 27m, exp_samples: []}
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
