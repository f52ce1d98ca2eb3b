# An example: put your own pager and ticket system in the two receivers. alertmanager-teams.yml has Slack and PagerDuty.
route:
  receiver: ticket
  # One incident is one notification.
  group_by: [alertname, cluster, database, collection, shard, severity, renewal]
  group_wait: 30s
  group_interval: 1m
  repeat_interval: 12h
  routes:
    - matchers: [alertname="MongowatchMuted"]
      receiver: nobody
    - matchers: [severity="critical"]
      receiver: page
      group_wait: 10s
      repeat_interval: 4h

receivers:
  - name: nobody
  - name: page
    webhook_configs:
      - url: http://127.0.0.1:5001/page
  - name: ticket
    webhook_configs:
      - url: http://127.0.0.1:5001/ticket

inhibit_rules:
  # The alert of a muted finding stays open until its fault ends. These two keep it from notifying again meanwhile.
  - source_matchers: [alertname="MongowatchMuted", muted_severity="critical"]
    target_matchers: [severity="critical"]
    equal: [cluster, kind, database, collection, shard, renewal]
  - source_matchers: [alertname="MongowatchMuted", muted_severity="warning"]
    target_matchers: [severity="warning"]
    equal: [cluster, kind, database, collection, shard, renewal]
  # A cause mutes the tickets for its effects. It never mutes a finding's page.
  - source_matchers: [kind=~"document_growth|array_rewrite"]
    target_matchers: [kind=~"history_store_growth|large_document", severity="warning"]
    equal: [cluster, database, collection]
  - source_matchers: [kind="jumbo_chunk"]
    target_matchers: [kind=~"data_imbalance|balancer_stalled|zone_violation", severity="warning"]
    equal: [cluster, database, collection]
  - source_matchers: [kind="balancer_stalled"]
    target_matchers: [kind="data_imbalance", severity="warning"]
    equal: [cluster, database, collection]
  - source_matchers: [kind="fanout_storm"]
    target_matchers: [kind=~"oplog_window|replication_lag", severity="warning"]
    equal: [cluster, shard]
  - source_matchers: [kind="replication_lag", severity="critical"]
    target_matchers: [alertname=~"MongoHistoryStoreGrowth|MongowatchStreamStalled"]
    equal: [cluster, shard]
  - source_matchers: [kind="shard_unavailable"]
    target_matchers: [severity="warning"]
    equal: [cluster, shard]
  - source_matchers: [kind="shard_unavailable"]
    target_matchers: [alertname="MongowatchDetectorBlind"]
    equal: [cluster]
  - source_matchers: [alertname="MongowatchDatabaseUnreachable"]
    target_matchers: [alertname=~"MongowatchStreamStalled|MongowatchDetectorBlind|MongowatchNoWatcher"]
    equal: [cluster]
