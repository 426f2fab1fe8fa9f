# Three nodes in three zones, behind two balancers on ports 8080 and 8081.
#
#   printf 'HOPRING_SECRET=%s\nHOPRING_ADMIN_KEY=%s\n' $(openssl rand -hex 32) $(openssl rand -hex 32) > .env
#   docker compose up --wait
#   docker compose run --rm load
name: hopring

x-environment: &environment
  HOPRING_SECRET: ${HOPRING_SECRET:?set HOPRING_SECRET to 32 or more random characters}
  HOPRING_ADMIN_KEY: ${HOPRING_ADMIN_KEY:?set HOPRING_ADMIN_KEY to 32 or more random characters}
  HOPRING_JOIN: n1:7946,n2:7946,n3:7946
  HOPRING_EXPECT: "3"

x-node: &node
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 15s
  healthcheck:
    test: [CMD, /hopring, probe, ready]
    interval: 2s
    timeout: 2s
    start_period: 30s

x-balancer: &balancer
  image: haproxy:lts-alpine
  restart: unless-stopped
  volumes: [./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro]
  environment: {LISTEN: ":8080", NODE1: "n1:8080", NODE2: "n2:8080", NODE3: "n3:8080"}
  depends_on: [n1, n2, n3]
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/-/ready"]
    interval: 2s
    timeout: 2s
    start_period: 30s

services:
  n1:
    <<: *node
    environment: {<<: *environment, HOPRING_NAME: n1, HOPRING_ZONE: a, HOPRING_ADVERTISE: "n1:7946"}
    volumes: [n1:/data]
  n2:
    <<: *node
    environment: {<<: *environment, HOPRING_NAME: n2, HOPRING_ZONE: b, HOPRING_ADVERTISE: "n2:7946"}
    volumes: [n2:/data]
  n3:
    <<: *node
    environment: {<<: *environment, HOPRING_NAME: n3, HOPRING_ZONE: c, HOPRING_ADVERTISE: "n3:7946"}
    volumes: [n3:/data]

  balancer1:
    <<: *balancer
    ports: ["8080:8080"]
  balancer2:
    <<: *balancer
    ports: ["8081:8080"]

  load:
    build: .
    profiles: [load]
    command: [load]
    environment:
      HOPRING_URL: http://balancer1:8080,http://balancer2:8080
      HOPRING_KEY: ${HOPRING_ADMIN_KEY:?set HOPRING_ADMIN_KEY to 32 or more random characters}
    depends_on:
      balancer1: {condition: service_healthy}
      balancer2: {condition: service_healthy}

volumes: {n1: {}, n2: {}, n3: {}}
