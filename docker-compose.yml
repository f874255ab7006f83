# Pinion and its Postgres, at http://127.0.0.1:8080. Settings come from your
# shell or from a .env file. With your AWS credentials exported:
#
#   docker compose up
#
# Or on the simulator, with no AWS account:
#
#   AWS_ENDPOINT_URL=http://ecssim:4566 AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true \
#   AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test docker compose --profile simulator up
#
# Without PINION_ADMIN_TOKEN, the first start makes a token and prints it once.
name: pinion

services:
  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: pinion
      # No port is published. Postgres takes this only when it makes the volume.
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-pinion}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # By TCP, since the server that runs during set-up answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pinion]
      interval: 2s
      retries: 30

  server:
    build: .
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
    ports:
      - 127.0.0.1:${PINION_PORT:-8080}:8080
    environment:
      DATABASE_URL: postgres://pinion@postgres/pinion?sslmode=disable
      # Outside the URL, so that it needs no escaping.
      PGPASSWORD: *password
      # Passed on only if they are set.
      PINION_ADMIN_TOKEN:
      AWS_REGION:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      AWS_ENDPOINT_URL:
      AWS_EC2_METADATA_DISABLED:
    stop_grace_period: 30s
    cap_drop: [ALL]

  ecssim:
    profiles: [simulator]
    build: .
    entrypoint: [ecssim, -listen, "0.0.0.0:4566"]
    healthcheck: {disable: true}
    ports:
      - 127.0.0.1:4566:4566
    cap_drop: [ALL]

volumes:
  postgres:
