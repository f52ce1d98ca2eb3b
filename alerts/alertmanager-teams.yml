# An example with Slack, PagerDuty and a team of its own. Put in your addresses and keys, and take the other
# inhibit_rules from alertmanager.yml. The label team comes from an override in the agent's settings:
#
#   overrides:
#     - namespace: billing.*
#       labels: {team: payments}
global:
  slack_api_url: http://127.0.0.1:5001/slack     # your incoming webhook
  pagerduty_url: http://127.0.0.1:5001/pagerduty # remove this line to reach PagerDuty itself

templates: [templates/*.tmpl]

route:
  receiver: database-chat
  group_by: [alertname, cluster, database, collection, shard, severity, renewal]
  group_wait: 30s
  group_interval: 1m
  repeat_interval: 12h
  routes:
    - matchers: [alertname="MongowatchMuted"]
      receiver: nobody
    - matchers: [team="payments"]
      receiver: payments-chat
      routes:
        - matchers: [severity="critical"]
          receiver: payments-pager
          group_wait: 10s
    - matchers: [severity="critical"]
      receiver: database-pager
      group_wait: 10s

receivers:
  - name: nobody
  - name: database-chat
    slack_configs:
      - &slack
        channel: "#databases"
        send_resolved: true
        title: '{{ template "mongowatch.slack.title" . }}'
        title_link: '{{ template "mongowatch.link" . }}'
        text: '{{ template "mongowatch.slack.text" . }}'
        fallback: '{{ template "mongowatch.slack.title" . }}'
        color: '{{ template "mongowatch.slack.color" . }}'
        mrkdwn_in: [pretext] # leaves the text plain, so that * and _ in a name stay as they are
  - name: database-pager
    pagerduty_configs:
      - &pagerduty
        routing_key: DATABASE_ROUTING_KEY
        description: '{{ template "mongowatch.pagerduty.description" . }}'
        severity: critical
        source: '{{ .CommonLabels.cluster }}'
        class: '{{ .CommonLabels.alertname }}'
        client: mongowatch
        client_url: '{{ template "mongowatch.link" . }}'
        details: {firing: '{{ template "mongowatch.pagerduty.details" . }}', resolved: ""}
        links:
          - {text: The finding, href: '{{ template "mongowatch.link" . }}'}
          - {text: The runbook, href: '{{ template "mongowatch.runbook" . }}'}
  - name: payments-chat
    slack_configs:
      - &payments-slack
        <<: *slack
        channel: "#payments"
  - name: payments-pager
    slack_configs: [*payments-slack]
    pagerduty_configs:
      - <<: *pagerduty
        routing_key: PAYMENTS_ROUTING_KEY

inhibit_rules:
  # The alert of a muted finding stays open until its fault ends. These two keep it from notifying again meanwhile.
  - source_matchers: [alertname="MongowatchMuted", muted_severity="critical"]
    target_matchers: [severity="critical"]
    equal: [cluster, kind, database, collection, shard, renewal]
  - source_matchers: [alertname="MongowatchMuted", muted_severity="warning"]
    target_matchers: [severity="warning"]
    equal: [cluster, kind, database, collection, shard, renewal]
