# Postgres, Redis and the gateway, on loopback only. There are no default secrets, so make them once:
#
#   for name in POSTGRES_PASSWORD REDIS_PASSWORD JWT_SECRET; do echo "$name=$(openssl rand -hex 32)"; done > .env
#   docker compose up --detach --wait
#   docker compose exec gateway shelfgate tenant add shop --currency USD
#   docker compose exec gateway shelfgate token --tenant shop
name: shelfgate

x-shelfgate: &shelfgate
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  environment:
    DATABASE_URL: postgres://shelfgate:${POSTGRES_PASSWORD:?see the top of docker-compose.yml}@postgres/shelfgate
    REDIS_URL: redis://:${REDIS_PASSWORD:?see the top of docker-compose.yml}@redis
    JWT_SECRET: ${JWT_SECRET:?see the top of docker-compose.yml}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: shelfgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see the top of docker-compose.yml}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the temporary server of the first start listens on a socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=shelfgate]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only what may be lost, so it saves nothing and evicts when full.
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?see the top of docker-compose.yml}
      - --save
      - ""
      - --maxmemory
      - 256mb
      - --maxmemory-policy
      - volatile-lfu
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see the top of docker-compose.yml}
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 30

  migrate:
    <<: *shelfgate
    command: [migrate]
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }

  # Its health check is in the Dockerfile.
  gateway:
    <<: *shelfgate
    restart: unless-stopped
    ports: ["127.0.0.1:4000:4000"]
    stop_grace_period: 30s
    depends_on:
      migrate: { condition: service_completed_successfully }
      redis: { condition: service_healthy }

volumes:
  postgres:
