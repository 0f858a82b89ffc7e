# Label Studio, and Relabel as two web processes behind nginx, with two workers, PostgreSQL and Redis.
# docs/running.md says how to start them. No secret has a default: they come from the file .env.

x-relabel: &relabel
  build:
    context: .
    args:
      PACKAGE: ${RELABEL_PACKAGE:-.}
  restart: unless-stopped
  init: true
  environment:
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_PUBLIC_URL: http://localhost:8080
    LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:-}
    RELABEL_DATABASE_URL: postgresql://relabel:${RELABEL_DATABASE_PASSWORD:?Set it in .env}@postgres/relabel
    RELABEL_REDIS_URL: redis://:${RELABEL_REDIS_PASSWORD:?Set it in .env}@redis:6379/0
    RELABEL_PUBLIC_URL: http://relabel.internal:9090/relabel
    RELABEL_SECRET: ${RELABEL_SECRET:-} # Without one, the first start makes one in the volume.
    RELABEL_LOG_FORMAT: json
    RELABEL_MEDIA_HOSTS: ${RELABEL_MEDIA_HOSTS:-}
    RELABEL_TEXT_MODEL: ${RELABEL_TEXT_MODEL:-}
    RELABEL_IMAGE_MODEL: ${RELABEL_IMAGE_MODEL:-}
  volumes:
    - relabel-data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  healthcheck:
    test: ["CMD", "relabel", "ready"]
    interval: 15s
    start_period: 60s

services:
  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    ports:
      - 127.0.0.1:8080:8080
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: label-studio-postgres
      POSTGRE_PASSWORD: ${LABEL_STUDIO_DATABASE_PASSWORD:?Set it in .env}
      SECRET_KEY: ${LABEL_STUDIO_SIGNING_PASSWORD:?Set it in .env} # One of its own making may not survive a restart.
      # Label Studio refuses private addresses, and Relabel has one. This list replaces its own: it lets the
      # 172.16.0.0/12 and 192.168.0.0/16 of Docker's networks through, and keeps cloud metadata and the rest banned.
      USE_DEFAULT_BANNED_SUBNETS: "false"
      USER_ADDITIONAL_BANNED_SUBNETS: 0.0.0.0/8,10.0.0.0/8,100.64.0.0/10,127.0.0.0/8,169.254.0.0/16,::1/128,fc00::/7,fe80::/10
    volumes:
      - label-studio-data:/label-studio/data
    depends_on:
      label-studio-postgres:
        condition: service_healthy
    healthcheck:
      test: ["CMD", "python3", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
      interval: 15s
      start_period: 180s

  label-studio-postgres: &postgres
    image: postgres:15-alpine
    restart: unless-stopped
    user: postgres
    environment:
      POSTGRES_USER: postgres
      POSTGRES_PASSWORD: ${LABEL_STUDIO_DATABASE_PASSWORD:?Set it in .env}
    volumes:
      - label-studio-database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD-SHELL", "pg_isready --host 127.0.0.1 --username $$POSTGRES_USER"]
      interval: 5s

  proxy:
    image: nginxinc/nginx-unprivileged:stable-alpine
    restart: unless-stopped
    ports:
      - 127.0.0.1:9090:9090
    networks:
      default:
        aliases:
          - relabel.internal # Label Studio sends no webhook to a host name without a dot.
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      - relabel
      - relabel-2
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:9090/relabel/health"]
      interval: 15s

  relabel: *relabel

  relabel-2: *relabel

  worker:
    <<: *relabel
    command: ["relabel", "worker"]
    stop_grace_period: 1m
    deploy:
      replicas: 2 # One is then always free for small projects.
    healthcheck:
      test: ["CMD", "relabel", "ready", "--worker"]
      interval: 30s
      start_period: 60s

  postgres:
    <<: *postgres
    environment:
      POSTGRES_USER: relabel
      POSTGRES_PASSWORD: ${RELABEL_DATABASE_PASSWORD:?Set it in .env}
    volumes:
      - relabel-database:/var/lib/postgresql/data

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    user: redis
    # It saves nothing, since it holds only requests that are made again.
    command: ["redis-server", "--save", "", "--requirepass", "${RELABEL_REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${RELABEL_REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  label-studio-data:
  label-studio-database:
  relabel-data:
  relabel-database:
