# `docker compose up` runs one container on SQLite.
# `docker compose --profile cluster up balancer prometheus` runs replicas on PostgreSQL instead.
x-sarstream: &sarstream
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 75s

x-keys: &keys
  SARSTREAM_WRITE_KEY: ${SARSTREAM_WRITE_KEY:-}
  SARSTREAM_INGEST_KEY: ${SARSTREAM_INGEST_KEY:-}
  SARSTREAM_READ_KEY: ${SARSTREAM_READ_KEY:-}

x-replica: &replica
  <<: *sarstream
  profiles: [cluster]
  environment:
    <<: *keys
    SARSTREAM_DATABASE_URL: postgresql://sarstream@postgres/sarstream
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
  depends_on:
    postgres:
      condition: service_healthy

services:
  sarstream:
    <<: *sarstream
    restart: on-failure:3
    environment: *keys
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

  replica1: *replica
  replica2: *replica
  replica3: *replica

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: sarstream
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sarstream]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]

  balancer:
    image: nginx:stable
    profiles: [cluster]
    restart: unless-stopped
    depends_on: [replica1, replica2, replica3]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [cluster]
    restart: unless-stopped
    environment:
      SARSTREAM_READ_KEY: ${SARSTREAM_READ_KEY:-}
    # Prometheus reads a key only from a file.
    entrypoint:
      - sh
      - -c
      - printenv SARSTREAM_READ_KEY >/tmp/read-key && exec prometheus --config.file=/etc/prometheus/prometheus.yml --storage.tsdb.path=/prometheus
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro

volumes:
  data:
  postgres:
