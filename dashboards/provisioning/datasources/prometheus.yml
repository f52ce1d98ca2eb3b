apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      # Must be the scrape interval, or $__rate_interval gives no data.
      timeInterval: 15s
