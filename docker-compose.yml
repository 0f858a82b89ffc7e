# Label Studio, Relabel, a refit worker and Redis. docs/running.md says how to start them.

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
    RELABEL_REDIS_URL: redis://redis:6379/0
    RELABEL_PUBLIC_URL: http://relabel.internal:9090
    RELABEL_SECRET: ${RELABEL_SECRET:-}
    RELABEL_MEDIA_HOSTS: ${RELABEL_MEDIA_HOSTS:-}
    RELABEL_TEXT_MODEL: ${RELABEL_TEXT_MODEL:-}
    RELABEL_IMAGE_MODEL: ${RELABEL_IMAGE_MODEL:-}
  volumes:
    - relabel-data:/data
  depends_on:
    redis:
      condition: service_healthy

services:
  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    ports:
      - 127.0.0.1:8080:8080
    environment:
      # Label Studio refuses private addresses, and Relabel has one. This list replaces its own: it lets the
      # 172.16.0.0/12 and 192.168.0.0/16 of Docker's networks through, and keeps cloud metadata and the rest banned.
      USE_DEFAULT_BANNED_SUBNETS: "false"
      USER_ADDITIONAL_BANNED_SUBNETS: 0.0.0.0/8,10.0.0.0/8,100.64.0.0/10,127.0.0.0/8,169.254.0.0/16,::1/128,fc00::/7,fe80::/10
    volumes:
      - label-studio-data:/label-studio/data

  relabel:
    <<: *relabel
    ports:
      - 127.0.0.1:9090:9090
    networks:
      default:
        aliases:
          - relabel.internal # Label Studio sends no webhook to a host name without a dot.
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/health')"]
      interval: 15s

  worker:
    <<: *relabel
    command: ["relabel", "worker"]

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: ["redis-server", "--save", ""] # It holds only requests that are made again.
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

volumes:
  label-studio-data:
  relabel-data:
