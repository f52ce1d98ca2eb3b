# A series with the label routed carries labels from the settings, which are kept; those that tell agents apart are dropped.
# The second half of each expression keeps an alert firing while no agent can judge it, so a restart does not page again.
# After 15 minutes a watcher is believed, even if some of its rotations are still on their way.
# mongowatch_muted opens no alert, but keeps open one that was firing before its agent was replaced.
# An alert that has ended is held for one more minute, in which its annotations take up the outcome that the resolution then carries.
groups:
  - name: mongowatch.findings
    rules:
      # The alert of a muted finding stays open, with the value 0, until its fault ends. This one inhibits its repeats.
      - alert: MongowatchMuted
        expr: |
          label_replace(
            (
              max by (LABELS, renewal) (last_over_time(mongowatch_alert[15m])) == 0
              or max by (LABELS, renewal) (ALERTS{alertstate="firing"}) and on (LABELS) (
                mongowatch_muted
                or last_over_time(mongowatch_muted[15m]) unless on (LABELS) last_over_time(mongowatch_alert[15m])
              )
            )
            and on (LABELS) ALERTS{alertstate="firing"}
            unless on (LABELS) (
              mongowatch_alert_text{outcome!=""} and mongowatch_alert_text{outcome!=""} offset 1m
            ),
            "muted_severity", "$1", "severity", "(.+)"
          )
        labels: {severity: none}
        annotations:
          summary: 'A {{ $labels.kind }} alert in {{ $labels.cluster }} is muted, not mended. This alert only keeps it quiet: route it to no one.'
