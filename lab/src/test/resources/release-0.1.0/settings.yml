# Every setting of release 0.1.0. Each detector's thresholds are given at their defaults.
mongodb:
  uri: mongodb://mongos.example:27017
  tls_ca_file: ca.pem
  tls_certificate_key_file: client.pem
web:
  listen_address: 127.0.0.1:19300
  config_file: web.yml
  external_url: https://mongowatch.example/prod
grafana:
  url: https://grafana.example
state:
  dir: state
cluster:
  name: prod
  role: on
alertmanager:
  url: [http://first.example:9093, http://second.example:9093]
redact: true
log:
  level: warn
  format: json
namespaces:
  include: [shop, "billing.*"]
  exclude: ["*.tmp_*"]
budget:
  queries_per_second: 40
stream:
  mode: merged
  sample_above: 4000/s
  max_lag: 5m
overrides:
  - namespace: shop.audit_*
    detectors:
      hot_shard: off
      document_growth:
        critical_within: 30m
mute:
  - id: 0dff4399
    kind: jumbo_chunk
    namespace: shop.orders
    until: 2030-01-31
    reason: reshard planned
detectors:
  document_growth:
    enabled: true
    min_size: 1 MiB
    critical_within: 6 hours
  large_document:
    enabled: true
    min_size: 8 MiB
    critical_size: 15 MiB
  array_rewrite:
    enabled: true
    min_bytes: 256 KiB
    min_writes: 3
  history_store_growth:
    enabled: true
    min_growth: 32 MiB
    unexplained_growth: 1 GiB
  fanout_storm:
    enabled: true
    min_documents: 45,000
    critical_documents: 2,000,000
    listed_for: 5 minutes
  fanout_interrupted:
    enabled: true
    min_documents: 1,000
    listed_for: 60 minutes
  write_scan:
    enabled: true
    min_examined: 100
    min_rate: 2/s
  hot_shard:
    enabled: true
    min_rate: 50/s
    times_fair_share: 3
  jumbo_chunk:
    enabled: true
    times_chunk_size: 2
  reshard:
    enabled: true
    stalled_after: 2 minutes
    blocked_after: 10 s
    listed_for: 5 minutes
  scatter_gather:
    enabled: true
    max_share: 10%
    min_rate: 10/s
  data_imbalance:
    enabled: true
    max_difference: 50%
    max_orphans: 20%
  balancer_stalled:
    enabled: true
    min_failures: 3
    max_round: 30 minutes
  zone_violation:
    enabled: true
    grace: 30 s
  oplog_window:
    enabled: true
    min_window: 60 minutes
  replication_lag:
    enabled: true
    max_lag: 15 s
  collection_sprawl:
    enabled: true
    max_collections: 1,000
    max_open_files: 70%
  timeseries_cardinality:
    enabled: true
    min_per_bucket: 10
    min_buckets: 1,000
  schema_drift:
    enabled: true
    min_share: 0.2%
  validator_violations:
    enabled: true
    min_share: 0.2%
  memory_pressure:
    enabled: true
    max_used: 85%
    limit: 0 B
