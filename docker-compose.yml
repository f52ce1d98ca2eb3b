# A throwaway sharded cluster with no authentication, and the whole path from finding to page.
#   docker compose up --build --wait
#   docker compose --profile incidents up incidents
name: mongowatch

x-mongo: &mongo
  image: mongo:8.0.15
  # Without this, mongod and mongos 8.0 die on Linux 6.19 to about 7.0.13 (SERVER-121912).
  environment: {GLIBC_TUNABLES: glibc.pthread.rseq=1}
  healthcheck:
    test: [CMD, mongosh, --quiet, --eval, "db.adminCommand({ping: 1})"]
    interval: 5s
    timeout: 10s
    retries: 30

x-health: &health
  interval: 10s
  timeout: 5s
  retries: 12

services:
  config:
    <<: *mongo
    command: mongod --configsvr --replSet config --port 27017 --dbpath /data/db --bind_ip_all --wiredTigerCacheSizeGB 0.25
  shard1:
    <<: *mongo
    command: mongod --shardsvr --replSet shard1 --port 27017 --bind_ip_all --wiredTigerCacheSizeGB 0.5
  shard2:
    <<: *mongo
    command: mongod --shardsvr --replSet shard2 --port 27017 --bind_ip_all --wiredTigerCacheSizeGB 0.5

  initiate:
    image: mongo:8.0.15
    depends_on:
      config: {condition: service_healthy}
      shard1: {condition: service_healthy}
      shard2: {condition: service_healthy}
    entrypoint:
      - mongosh
      - --nodb
      - --eval
      - |
        for (const name of ["config", "shard1", "shard2"]) {
          const admin = new Mongo(name + ":27017").getDB("admin");
          if (!admin.hello().setName) admin.runCommand({replSetInitiate: {_id: name, members: [{_id: 0, host: name + ":27017"}]}});
        }

  mongos:
    <<: *mongo
    command: mongos --configdb config/config:27017 --bind_ip_all
    depends_on:
      initiate: {condition: service_completed_successfully}
    ports: ["127.0.0.1:27017:27017"]

  add-shards:
    image: mongo:8.0.15
    depends_on:
      mongos: {condition: service_healthy}
    entrypoint: [mongosh, "mongos:27017/admin", --eval, 'sh.addShard("shard1/shard1:27017"); sh.addShard("shard2/shard2:27017")']

  mongowatch:
    build: {context: ., dockerfile: deploy/Dockerfile}
    command:
      - --mongodb.uri=mongodb://mongos:27017
      - --cluster.name=demo
      - --web.listen-address=:19216
      - --web.external-url=http://localhost:19216
      - --grafana.url=http://localhost:3000
      - --state.dir=/var/lib/mongowatch
    read_only: true
    volumes: ["state:/var/lib/mongowatch"]
    depends_on:
      add-shards: {condition: service_completed_successfully}
    ports: ["127.0.0.1:19216:19216"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO-, "http://127.0.0.1:19216/-/ready"]

  prometheus:
    image: prom/prometheus:v2.42.0
    volumes: ["./alerts:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.25.0
    volumes: ["./alerts/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro"]
    ports: ["127.0.0.1:9093:9093"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO-, "http://127.0.0.1:9093/-/ready"]

  grafana:
    image: grafana/grafana:11.6.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
    volumes:
      - ./dashboards/provisioning:/etc/grafana/provisioning:ro
      - ./dashboards:/var/lib/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]

  incidents:
    profiles: [incidents]
    build: {context: ., dockerfile: deploy/Dockerfile, target: lab}
    command: [play, "mongodb://mongos:27017/?appName=lab-shop"]
    depends_on:
      mongowatch: {condition: service_healthy}

volumes:
  state:
