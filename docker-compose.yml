# A facility on one Docker host; docs/deployment.md has the details.
#   deploy/generate-secrets.sh && docker compose up --build --detach --scale fitter=2
name: cellwarden

x-container: &container
  restart: unless-stopped
  logging:
    driver: local

x-service: &service
  <<: *container
  build:
    context: .
    dockerfile: deploy/Dockerfile
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Time to finish the job in hand.
  stop_grace_period: 60s

x-settings: &settings
  CELLWARDEN_BROKER_URL: amqp://cellwarden:${BROKER_PASSWORD:?run deploy/generate-secrets.sh}@rabbitmq:5672/%2F
  CELLWARDEN_BLOB_URL: http://minio:9000
  CELLWARDEN_BLOB_ACCESS_KEY: cellwarden
  CELLWARDEN_BLOB_SECRET_KEY: ${BLOB_SECRET_KEY:?run deploy/generate-secrets.sh}

x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 60s

services:
  api:
    <<: *service
    command: [serve, api]
    environment:
      <<: *settings
      CELLWARDEN_DATABASE_URL: postgresql+psycopg://cellwarden:${DATABASE_PASSWORD:?run deploy/generate-secrets.sh}@postgres:5432/cellwarden?connect_timeout=5
    ports: ["${API_ADDRESS:-127.0.0.1:8420}:8420"]
    depends_on:
      postgres: { condition: service_healthy }
      minio: { condition: service_started }
      rabbitmq: { condition: service_started }

  fitter:
    <<: *service
    command: [serve, fitter]
    environment: *settings
    depends_on: [minio, rabbitmq]

  segmenter:
    <<: *service
    command: [serve, segmenter]
    environment: *settings
    depends_on: [minio, rabbitmq]

  trainer:
    <<: *service
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args: { EXTRAS: train }
    command: [serve, trainer]
    environment: *settings
    depends_on: [minio, rabbitmq]

  inference:
    <<: *service
    command: [serve, inference]
    environment: *settings
    depends_on: [minio, rabbitmq]

  # A gateway needs a token from the running facility, so it starts only when it is named.
  chip-scanner:
    <<: *service
    profiles: [chip-scanner]
    command: [serve, chip-scanner]
    env_file:
      - { path: chip-scanner.env, required: false }
    environment: &gateway
      CELLWARDEN_URL: http://api:8420
      CELLWARDEN_WATCH_FOLDER: /watched
      CELLWARDEN_STATE_FOLDER: /var/lib/cellwarden
    volumes:
      - ${CHIP_SCANNER_FOLDER:-./scans}:/watched:ro
      - chip-scanner:/var/lib/cellwarden

  flow:
    <<: *service
    profiles: [flow]
    command: [serve, flow]
    env_file:
      - { path: flow.env, required: false }
    environment: *gateway
    volumes:
      - ${FLOW_FOLDER:-./runs}:/watched:ro
      - flow:/var/lib/cellwarden

  microscope:
    <<: *service
    profiles: [microscope]
    command: [serve, microscope]
    env_file:
      - { path: microscope.env, required: false }
    environment: *gateway
    volumes:
      - ${MICROSCOPE_FOLDER:-./cultures}:/watched:ro
      - microscope:/var/lib/cellwarden

  printer:
    <<: *service
    profiles: [printer]
    command: [serve, printer]
    env_file:
      - { path: printer.env, required: false }
    environment:
      CELLWARDEN_URL: http://api:8420
      CELLWARDEN_STATE_FOLDER: /var/lib/cellwarden
      CELLWARDEN_PRINTER: /var/lib/cellwarden/printer
    devices:
      - ${PRINTER_PORT:-/dev/ttyACM0}:/dev/ttyACM0
      - ${PRINTER_CAMERA:-/dev/video0}:/dev/video0
    # The host's groups that own those two: dialout and video, as Debian numbers them.
    group_add: ["${PRINTER_PORT_GROUP:-20}", "${PRINTER_CAMERA_GROUP:-44}"]
    volumes: ["printer:/var/lib/cellwarden"]

  rabbitmq:
    <<: *container
    image: rabbitmq:4.2
    # RabbitMQ files its data under the host's name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: cellwarden
      RABBITMQ_DEFAULT_PASS: ${BROKER_PASSWORD}
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/5672"]

  minio:
    <<: *container
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-11-12T00-00-00Z}
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: cellwarden
      MINIO_ROOT_PASSWORD: ${BLOB_SECRET_KEY}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
      MINIO_PROMETHEUS_AUTH_TYPE: public
    volumes: ["minio:/data"]
    healthcheck:
      <<: *health
      test: [CMD, mc, ready, local]

  postgres:
    <<: *container
    image: postgres:18
    environment:
      POSTGRES_USER: cellwarden
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # Over TCP, because the socket also answers while the image is still setting up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cellwarden]

  prometheus:
    <<: *container
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

volumes:
  chip-scanner:
  flow:
  microscope:
  printer:
  rabbitmq:
  minio:
  postgres:
  prometheus:
