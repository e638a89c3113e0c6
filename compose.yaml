# Skillwire with PostgreSQL. Set POSTGRES_PASSWORD to letters and digits, then:
#   docker compose up -d
#   docker compose exec skillwire skillwire login
services:
  skillwire:
    build: .
    environment:
      SKILLWIRE_DATABASE_URL: postgres://skillwire:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}@postgres/skillwire
    ports: ["127.0.0.1:7455:7455"]
    volumes: ["home:/data"]
    depends_on:
      postgres: { condition: service_healthy }
    # Collects the processes that sandboxed code and MCP servers leave behind.
    init: true
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: skillwire
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because during its first start the server listens only on a socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "skillwire"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
  database:
