# docs/deploy.md explains the variables, which go in a file named .env beside this one.
x-graphium: &graphium
  image: graphium-server
  env_file: .env
  init: true
  restart: unless-stopped
  environment:
    GRAPHIUM_DATABASE_URL: postgres://graphium:${POSTGRES_PASSWORD:?letters and digits}@database/graphium
    GRAPHIUM_SECRET_KEY: ${GRAPHIUM_SECRET_KEY:?50 random characters}
    GRAPHIUM_BASE_URL: ${GRAPHIUM_BASE_URL:-http://127.0.0.1:8000}
    # The port is published on the host's loopback alone, so only a proxy there can reach it.
    GRAPHIUM_TRUSTED_PROXIES: 172.16.0.0/12,192.168.0.0/16

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: graphium
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "graphium"]
      interval: 5s

  web:
    <<: *graphium
    # Only one service builds the image: two that build it at once can fail.
    build: .
    pull_policy: build
    command: ["serve", "--host", "0.0.0.0", "--workers", "2", "--no-jobs"]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["web:/data", "files:/files"]
    depends_on:
      database: {condition: service_healthy}
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 2m

  jobs:
    <<: *graphium
    pull_policy: never
    command: ["qcluster"]
    volumes: ["jobs:/data", "files:/files"]
    depends_on:
      web: {condition: service_healthy}

volumes: {database: {}, files: {}, web: {}, jobs: {}}
