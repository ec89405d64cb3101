# docs/deployment.md says what goes into .env. Nothing starts without its two secrets.
x-anchorline: &anchorline
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    ANCHORLINE_SECRET_KEY: ${ANCHORLINE_SECRET_KEY:?put a secret key in .env}
    ANCHORLINE_URL: ${ANCHORLINE_URL:-http://127.0.0.1:8000}
    ANCHORLINE_LOG_FORMAT: ${ANCHORLINE_LOG_FORMAT:-json}
    ANCHORLINE_LOG_LEVEL: ${ANCHORLINE_LOG_LEVEL:-info}
    DATABASE_URL: postgresql://anchorline@postgres/anchorline
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a database password in .env}  # Outside the URL, it needs no escaping.
    REDIS_URL: redis://redis:6379/0
  logging:
    driver: local  # It rotates its files.
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *anchorline
    command: [anchorline, serve, --host, 0.0.0.0, --port, "8000", --processes, "2"]
    ports: ["${ANCHORLINE_PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["home:/data"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  # Each worker also runs the sweep, which finds the jobs that are new or whose worker was lost.
  worker:
    <<: *anchorline
    command: [anchorline, worker]
    deploy: {replicas: 2}
    stop_grace_period: 2m  # for the model calls that are under way
    healthcheck:
      test: [CMD, anchorline, status, --worker-here]
      interval: 60s
      timeout: 20s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: anchorline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a database password in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image first sets itself up with a server that listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, anchorline]
      interval: 5s
      retries: 12

  # It only wakes the workers, so it keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  home:
  postgres:
