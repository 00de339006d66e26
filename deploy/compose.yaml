# See docs/how-to/deployment.md.
name: nextlabel

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-nextlabel: &nextlabel
  <<: *hardened
  build: ..
  env_file: [{ path: .env, required: false }] # for any other NEXTLABEL_ settings
  init: true
  tmpfs: [/tmp]
  stop_grace_period: 30s
  depends_on:
    redis: { condition: service_healthy }
    cache: { condition: service_healthy }

x-stores: &stores
  NEXTLABEL_REDIS_URL: redis://redis:6379
  NEXTLABEL_CACHE_URL: redis://cache:6379

x-redis: &redis
  <<: *hardened
  image: redis:7.4
  user: "999:999"
  networks: [stores]
  healthcheck:
    test: [CMD-SHELL, redis-cli ping | grep -q PONG]
    interval: 5s
    start_period: 2m

services:
  api:
    <<: *nextlabel
    ports: ["${NEXTLABEL_PUBLISH:-127.0.0.1:8000}:8000"]
    networks: [default, stores]
    environment:
      <<: *stores
      NEXTLABEL_ADMIN_KEY: "${NEXTLABEL_ADMIN_KEY:?make one with openssl rand -hex 32}"
      NEXTLABEL_JOB_WORKERS: "0"

  worker:
    <<: *nextlabel
    command: [worker]
    networks: [stores]
    environment: *stores
    healthcheck: { disable: true } # it serves no HTTP

  # Documents, labels and keys.
  redis:
    <<: *redis
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, "", --maxmemory, 2gb]
    volumes: ["labels:/data"]

  # Indexes, models and jobs, all of which can be made again.
  cache:
    <<: *redis
    command: [redis-server, --save, "", --maxmemory, 2gb, --maxmemory-policy, allkeys-lru]

networks:
  stores: { internal: true }

volumes:
  labels:
