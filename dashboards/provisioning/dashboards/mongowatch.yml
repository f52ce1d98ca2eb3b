apiVersion: 1
providers:
  - name: mongowatch
    folder: mongowatch
    type: file
    options:
      path: /var/lib/grafana/dashboards
