# docs/docker.md explains this. ./configure writes the .env that it needs.
name: fissura

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${STORE_ACCESS_KEY:?run ./configure first}
  AWS_SECRET_ACCESS_KEY: ${STORE_SECRET_KEY:?run ./configure first}

x-fissura: &fissura
  <<: *service
  build: &build
    context: ..
    dockerfile: docker/Dockerfile
    target: cpu
  init: true
  shm_size: 1gb
  cap_drop: [ALL]
  environment:
    <<: *keys
    AWS_ENDPOINT_URL: http://store:8333
    AWS_DEFAULT_REGION: us-east-1
    DATABASE_URL: postgresql://fissura:${POSTGRES_PASSWORD:?run ./configure first}@postgres/fissura
    FISSURA_BROKER_URL: redis://:${REDIS_PASSWORD:?run ./configure first}@redis/0
    FISSURA_STORAGE_URL: s3://fissura
    FISSURA_URL: https://${FISSURA_HOST:?run ./configure first}
    FISSURA_PROXIES: "1"
    FISSURA_CACHE_GB:
    FISSURA_EMAIL_URL:
    FISSURA_EMAIL_FROM:
  volumes: ["cache:/var/lib/fissura"]
  networks: [front, back]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    store: { condition: service_healthy }

x-worker: &worker
  <<: *fissura
  healthcheck:
    test: [CMD, fissura, worker, --check]
    interval: 60s
    timeout: 30s
    start_period: 5m

services:
  proxy:
    <<: *service
    image: caddy:2.11-alpine
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    environment:
      FISSURA_HOST: ${FISSURA_HOST:?run ./configure first}
      FISSURA_TLS: ${FISSURA_TLS:?run ./configure first}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks: [front]
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:2020/"]
      interval: 10s

  web:
    <<: *fissura
    command: web --host 0.0.0.0 --port 8000 ${FISSURA_WEB_OPTIONS:-}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      timeout: 10s
      start_period: 5m

  worker:
    <<: *worker
    command: worker --gpu none --queues ${FISSURA_QUEUES:-serve assess train}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      <<: *build
      target: cuda
    command: worker --gpu 0 --queues assess train
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    <<: *service
    image: postgres:17-bookworm
    command: postgres -c max_connections=200
    shm_size: 256mb
    environment:
      POSTGRES_USER: fissura
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./configure first}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [back]
    healthcheck:
      # While the image creates the database, it answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fissura]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:7-alpine
    # A message only wakes a worker, and a lost one is sent again, so Redis keeps nothing.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run ./configure first}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run ./configure first}
    networks: [back]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  store:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Only the S3 gateway asks for keys, so the other parts listen inside the container alone.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -volume.max=0
      -master.volumeSizeLimitMB=1024 -master.volumePreallocate=false -master.telemetry=false
      -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0 -s3.iam=false
    stop_grace_period: 1m
    environment:
      <<: *keys
      WEED_MASTER_VOLUME_GROWTH_COPY_1: "1"
    volumes: ["files:/data", "./store-ready:/store-ready:ro"]
    networks: [back]
    healthcheck:
      test: [CMD, sh, /store-ready]
      interval: 5s
      timeout: 20s
      start_period: 2m

networks:
  front:
  back:
    internal: true

volumes:
  database:
  files:
  certificates:
  cache:
