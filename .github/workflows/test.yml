name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Lint, types and every test with every extra, on the local engine.
  all:
    runs-on: ubuntu-24.04
    container: python:3.14-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  servers:
    name: ${{ matrix.image }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - image: elasticsearch:8.19.20
            insecure: xpack.security.enabled=false
          - image: elasticsearch:9.5.6
            insecure: xpack.security.enabled=false
          - image: opensearchproject/opensearch:3
            insecure: DISABLE_SECURITY_PLUGIN=true
    services:
      search:
        image: ${{ matrix.image }}
        env:
          discovery.type: single-node
          cluster.routing.allocation.disk.threshold_enabled: "false"
          ES_JAVA_OPTS: -Xms1g -Xmx1g
        ports: ["9200:9200"]
        options: >-
          --env ${{ matrix.insecure }}
          --health-cmd "curl -fsS http://127.0.0.1:9200/_cluster/health"
          --health-interval 5s
          --health-retries 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - run: make test-all
        env:
          INDEXER_TEST_URL: http://127.0.0.1:9200

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --detach --wait watcher worker web
      - name: A new document gets index terms
        run: |
          docker compose exec -T web indexer ingest documents - < indexer/local/articles.jsonl
          timeout 60 sh -c 'until docker compose exec -T web indexer search documents | grep Facets
                            do sleep 2; done'
      - if: failure()
        run: docker compose logs
