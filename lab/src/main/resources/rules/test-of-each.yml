  # Silent, then one alert from two agents; held while they are away; resolved once it has taken up the outcome.
  - interval: 1m
    input_series:
      - {series: 'mongowatch_alert{SERIES,instance="a"}', values: _ _ 1 1 stale}
      - {series: 'mongowatch_alert{SERIES,instance="b"}', values: _ _ 1 1 stale}
      - {series: 'mongowatch_finding_detail{SERIES,culprit="replies",figure="share",unit="ratio",finding_url="f",runbook_url="r",dashboard_url="d"}', values: _ _ 0.5 0.5 stale}
      - {series: 'mongowatch_alert_text{SERIES,title="t",summary="s",description="d",application="web",deadline="noon",action="a"}', values: _ _ 1 1 stale}
      - {series: 'mongowatch_alert_text{SERIES,title="t",summary="s",description="o",outcome="o"}', values: _ _ _ _ _ _ _ 0 0}
      - {series: 'mongowatch_detector_settled{cluster="prod",detector="KIND"}', values: 1 1 1 1 stale _ 0 1 1}
    alert_rule_test:
      - {eval_time: 1m, alertname: ALERT, exp_alerts: []}
      - eval_time: 2m
        alertname: ALERT
        exp_alerts: &KIND
          - exp_labels: {cluster: prod, kind: KIND, severity: warning, database: shop, collection: orders, shard: s1}
            exp_annotations: {title: t, summary: s, description: d, application: web, deadline: noon, action: a, outcome: '', finding_url: f, runbook_url: r, dashboard_url: d}
      - {eval_time: 6m, alertname: ALERT, exp_alerts: *KIND}
      - eval_time: 7m
        alertname: ALERT
        exp_alerts:
          - exp_labels: {cluster: prod, kind: KIND, severity: warning, database: shop, collection: orders, shard: s1}
            exp_annotations: {title: t, summary: s, description: o, application: '', deadline: '', action: '', outcome: o, finding_url: f, runbook_url: r, dashboard_url: d}
      - {eval_time: 8m, alertname: ALERT, exp_alerts: []}
