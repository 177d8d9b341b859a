# The whole system on one machine. In this folder: ./make-env && docker compose up --build --detach
name: shopper-ledger

x-settings: &settings
  SHOPPER_LEDGER_KAFKA: kafka:19092
  SHOPPER_LEDGER_REDIS: redis://redis:6379
  SHOPPER_LEDGER_REDIS_USER: worker
  SHOPPER_LEDGER_REDIS_PASSWORD: ${REDIS_WORKER_PASSWORD:?run ./make-env}
  # These must be alike in every process. Set them in .env; an empty one counts as unset.
  SHOPPER_LEDGER_SENSITIVE: ${SHOPPER_LEDGER_SENSITIVE:-}
  SHOPPER_LEDGER_KEEP_PEOPLE: ${SHOPPER_LEDGER_KEEP_PEOPLE:-}
  SHOPPER_LEDGER_OPT_IN: ${SHOPPER_LEDGER_OPT_IN:-}
  SHOPPER_LEDGER_TOPIC: ${SHOPPER_LEDGER_TOPIC:-}
  SHOPPER_LEDGER_FORMAT: ${SHOPPER_LEDGER_FORMAT:-}
  SHOPPER_LEDGER_MAP: ${SHOPPER_LEDGER_MAP:-}
  SHOPPER_LEDGER_WHERE: ${SHOPPER_LEDGER_WHERE:-}

x-ours: &ours
  build: {context: .., dockerfile: deploy/Dockerfile, target: cpu}
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}

x-worker: &worker
  <<: *ours
  command: [worker, --metrics-host, 0.0.0.0, --metrics-port, "9100"]
  networks:
    # Prometheus finds every worker under this one name, however many there are.
    default: {aliases: [shopper-ledger-workers]}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/readyz')"]
    interval: 15s
    # The first start downloads the model.
    start_period: 15m

services:
  window:
    <<: *worker
    environment:
      <<: *settings
      SHOPPER_LEDGER_ROLE: window

  read:
    <<: *worker
    profiles: [cpu]
    environment:
      <<: *settings
      SHOPPER_LEDGER_ROLE: read
      SHOPPER_LEDGER_MODEL: compact
    volumes: ["models:/cache"]

  read-gpu:
    <<: *worker
    profiles: [gpu]
    build: {context: .., dockerfile: deploy/Dockerfile, target: cuda}
    environment:
      <<: *settings
      SHOPPER_LEDGER_ROLE: read
      SHOPPER_LEDGER_MODEL: qwen3
    volumes: ["models:/cache"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  api:
    <<: *ours
    command: [serve, --host, 0.0.0.0, --port, "8080", --allowed-hosts, api, --metrics-host, 0.0.0.0, --metrics-port, "9100"]
    networks:
      default: {aliases: [shopper-ledger-apis]}
    environment:
      <<: *settings
      SHOPPER_LEDGER_ADMIN_TOKEN: ${SHOPPER_LEDGER_ADMIN_TOKEN:?run ./make-env}
      SHOPPER_LEDGER_READ_TOKEN: ${SHOPPER_LEDGER_READ_TOKEN:?run ./make-env}
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
      interval: 15s
      start_period: 1m

  kafka:
    image: apache/kafka:3.9.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:19093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # Made by a stray request, ledger.commands would not be compacted, and would lose erases in a week.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 20s
      timeout: 20s
      start_period: 2m

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    user: redis
    entrypoint: [sh, /etc/ledger-redis/start, --dir, /data]
    environment:
      REDIS_ADMIN_PASSWORD: ${REDIS_ADMIN_PASSWORD:?run ./make-env}
      REDIS_SEARCH_PASSWORD: ${REDIS_SEARCH_PASSWORD:?run ./make-env}
      REDIS_WORKER_PASSWORD: ${REDIS_WORKER_PASSWORD:?run ./make-env}
      # So that `docker compose exec redis redis-cli --user admin` needs no password on a command line.
      REDISCLI_AUTH: ${REDIS_ADMIN_PASSWORD:?run ./make-env}
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data", "./redis:/etc/ledger-redis:ro"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli --user admin ping | grep -q PONG"]
      interval: 5s
      # A large append-only file takes long to load.
      start_period: 10m

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["prometheus:/prometheus", "./prometheus:/etc/prometheus:ro"]

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run ./make-env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/shopper-ledger.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  grafana:
  kafka:
  models:
  prometheus:
  redis:
