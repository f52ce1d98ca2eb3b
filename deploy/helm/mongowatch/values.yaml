# Build the image from deploy/Dockerfile, and push it to your own registry.
image:
  repository: mongowatch
  tag: "" # the chart's appVersion
  pullSecrets: []

# One watcher for each. The secret holds the keys uri, user and password, and for a sharded cluster shard-user and shard-password.
# It may also hold PEM files, which the uri can name under /run/secrets/mongodb.
clusters: []
#  - name: prod                # the cluster label
#    secret: mongowatch-prod
#    externalUrl: https://mongowatch.example.com/prod   # where alerts link to; by default the Service
#    settings: {stream: {mode: oplog}}                  # the settings file
#    args: [--redact]
#    routerSidecar: true       # also writes a patch for your mongos pods; see docs/kubernetes.md

# With pods above 0, that many agents watch the clusters together. A cluster's name decides its pod, unless it has "pod: N", from 0.
# Its secret is then under /run/secrets/mongodb/NAME, and it takes settings in place of args and externalUrl.
fleet:
  pods: 0
  externalUrl: "" # {pod} stands for the pod's number; by default its Service
  heap: 256m # for up to 40 clusters in a pod
  resources:
    requests: {cpu: 500m, memory: 400Mi}
    limits: {memory: 640Mi}
  historySize: 10Gi

resources:
  requests: {cpu: 50m, memory: 220Mi}
  limits: {memory: 320Mi}

history:
  size: 1Gi
  storageClass: ""

web:
  # A secret of type kubernetes.io/tls. The page, the metrics and the probes then use HTTPS.
  tlsSecret: ""

grafanaUrl: ""
serviceAccountName: "" # for a cloud identity
nodeSelector: {}
tolerations: []

monitoring:
  # By default kube-prometheus-stack selects only what carries its own release's name.
  labels: {release: kube-prometheus-stack}
  podMonitor: true
  # With web.tlsSecret, how Prometheus verifies the certificate: the tlsConfig of a PodMonitor's endpoint.
  tlsConfig: {}
  rules: true
  dashboards: true
  dashboardLabels: {grafana_dashboard: "1"}
