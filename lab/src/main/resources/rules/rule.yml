      - alert: ALERT
        expr: |
          max by (LABELS) (mongowatch_alert{kind="KIND", routed=""})
          or max without (DROPPED) (mongowatch_alert{kind="KIND", routed!=""})
          or (
            (
              max by (LABELS) (max_over_time(mongowatch_alert{kind="KIND", routed=""}[15m]))
              or max without (DROPPED) (max_over_time(mongowatch_alert{kind="KIND", routed!=""}[15m]))
              or (
                max without (alertname, alertstate) (ALERTS{alertname="ALERT"})
                and on (LABELS) last_over_time(mongowatch_muted{kind="KIND"}[15m])
              )
            )
            and on (LABELS) ALERTS{alertname="ALERT", alertstate="firing"}
            unless on (LABELS) (
              ALERTS{alertname="ALERT"}
              and on (cluster) (mongowatch_detector_settled{detector="KIND"} == 1 or mongowatch_watching_seconds > 900)
              unless on (LABELS) mongowatch_muted{kind="KIND"}
              unless on (LABELS) (
                mongowatch_alert_text{kind="KIND", outcome!=""}
                unless mongowatch_alert_text{kind="KIND", outcome!=""} offset 1m
              )
            )
          )
        annotations:
