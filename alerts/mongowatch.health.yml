# What the agent cannot judge about itself. The scrape job's name must contain "mongowatch".
groups:
  - name: mongowatch.health
    rules:
      - alert: MongowatchAgentDown
        expr: up{job=~".*mongowatch.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The mongowatch agent at {{ $labels.instance }} does not answer.'
          runbook: docs/runbooks/MongowatchAgentDown.md

      # A cluster that is retired on purpose stops alerting after six hours.
      - alert: MongowatchNoWatcher
        expr: |
          max by (cluster) (max_over_time(mongowatch_cluster_role[6h]))
          unless on (cluster) mongowatch_cluster_role == 1
          unless on (cluster) max by (cluster) (mongowatch_up) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: 'No agent is watching {{ $labels.cluster }}.'
          runbook: docs/runbooks/MongowatchNoWatcher.md

      - alert: MongowatchDatabaseUnreachable
        expr: max by (cluster) (mongowatch_up) == 0 unless on (cluster) mongowatch_login_failing == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'No agent can reach {{ $labels.cluster }}.'
          runbook_url: '{{ with printf "mongowatch_build_info{cluster=%q}" $labels.cluster | query }}{{ (first .).Labels.url }}{{ end }}/runbooks/MongowatchDatabaseUnreachable'

      - alert: MongowatchCannotLogIn
        expr: max by (cluster) (mongowatch_up) == 0 and on (cluster) mongowatch_login_failing == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: 'No agent can log in to {{ $labels.cluster }}, so it is not being watched.'
          runbook_url: '{{ with printf "mongowatch_build_info{cluster=%q}" $labels.cluster | query }}{{ (first .).Labels.url }}{{ end }}/runbooks/MongowatchCannotLogIn'

      - alert: MongowatchClusterNameShared
        expr: count by (cluster) (group by (cluster, cluster_id) (mongowatch_cluster_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} different clusters report as {{ $labels.cluster }}.'
          runbook_url: '{{ with printf "mongowatch_build_info{cluster=%q}" $labels.cluster | query }}{{ (first .).Labels.url }}{{ end }}/runbooks/MongowatchClusterNameShared'

      - alert: MongowatchStreamStalled
        expr: min by (cluster, shard) (mongowatch_stream_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The change stream of {{ with $labels.shard }}{{ . }} in {{ end }}{{ $labels.cluster }} is {{ humanizeDuration $value }} behind.'
          runbook_url: '{{ with printf "mongowatch_build_info{cluster=%q}" $labels.cluster | query }}{{ (first .).Labels.url }}{{ end }}/runbooks/MongowatchStreamStalled'

      - alert: MongowatchDetectorBlind
        expr: sum by (cluster) (min by (cluster, detector) (mongowatch_detector_blind)) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} detectors cannot see {{ $labels.cluster }}.'
          runbook_url: '{{ with printf "mongowatch_build_info{cluster=%q}" $labels.cluster | query }}{{ (first .).Labels.url }}{{ end }}/runbooks/MongowatchDetectorBlind'
