# The whole stack on one host. Elasticsearch runs without security here, so every port is published
# on loopback only. See docs/deployment.md.
name: keyphrase-indexer

x-environment: &environment
  INDEXER_URL: http://elasticsearch:9200
  INDEXER_BROKER_URL: redis://redis:6379/0
  INDEXER_LOG_FORMAT: json

x-indexer: &indexer
  build: .
  init: true
  restart: unless-stopped
  environment: *environment
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    setup: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *indexer
  command: [celery, -A, workers, worker]
  # Time to finish the batch in hand. One that is cut short is done again.
  stop_grace_period: 60s
  healthcheck:
    test: [CMD-SHELL, 'celery -A workers inspect ping --timeout 20 -d "celery@$$(hostname)"']
    interval: 60s
    timeout: 40s
    start_period: 60s

services:
  elasticsearch:
    image: elasticsearch:9.5.6
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow"]
      interval: 10s
      start_period: 120s

  # No volume: the index is the truth, and the watcher rebuilds a lost queue from it.
  redis:
    image: redis:8-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 10s

  # Creates the index if it is missing, and exits.
  setup:
    <<: *indexer
    restart: "no"
    command: [indexer, ingest, "${INDEX:-documents}", /dev/null, --format, jsonl]
    depends_on:
      elasticsearch: { condition: service_healthy }

  watcher:
    <<: *indexer
    command: [indexer, watch, "${INDEX:-documents}", --metrics-host, 0.0.0.0, --metrics-port, "9108"]
    ports: ["127.0.0.1:9108:9108"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9108')"]
      start_period: 30s

  # docker compose up --scale worker=4
  worker: *worker

  # docker compose --profile gpu up --scale worker=0
  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args: { EXTRAS: gpu, ENCODER: contextual }
    environment:
      <<: *environment
      INDEXER_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  web:
    <<: *indexer
    command: [indexer, serve, "${INDEX:-documents}", --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      start_period: 30s

volumes:
  elasticsearch:
