global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - mongowatch.findings.yml
  - mongowatch.health.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: mongowatch
    # Keeps the agent's cluster label if the target has one too.
    honor_labels: true
    static_configs:
      - targets: ["mongowatch:19216"]
