# Airflow with Celery workers. Read docs/deployment.md.
#
#   python3 scripts/write_env.py
#   docker compose up --build --detach --scale worker=2

name: driftline

x-environment: &environment
  AIRFLOW__API__BASE_URL: http://localhost:${AIRFLOW_PORT:-8080}
  AIRFLOW__API__SECRET_KEY: ${API_SECRET_KEY:?run scripts/write_env.py}
  AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run scripts/write_env.py}
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run scripts/write_env.py}@redis:6379/0
  # A retraining may take 3 GB, and Airflow's default is 16 tasks a worker.
  AIRFLOW__CELERY__WORKER_CONCURRENCY: ${WORKER_CONCURRENCY:-2}
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run scripts/write_env.py}
  AIRFLOW__CORE__LOAD_EXAMPLES: "False"
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin # a name and its role
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?run scripts/write_env.py}@postgres/airflow
  DRIFTLINE_DATABASE_URL: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?run scripts/write_env.py}@postgres/driftline

x-airflow: &airflow
  build: .
  init: true
  restart: unless-stopped
  environment: *environment
  volumes:
    - ./dags:/opt/airflow/dags:ro
    - ./include:/opt/airflow/include:ro
    - logs:/opt/airflow/logs
    - artifacts:/var/lib/driftline
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-patience: &patience
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 60s

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/write_env.py}
    configs:
      - {source: history-database, target: /docker-entrypoint-initdb.d/driftline.sql}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that runs the first set-up listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?run scripts/write_env.py}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run scripts/write_env.py}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 5s

  migrate:
    <<: *airflow
    command: airflow db migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api-server:
    <<: *airflow
    command:
      - sh
      - -c
      - printenv PASSWORDS > simple_auth_manager_passwords.json.generated && exec airflow api-server
    environment:
      <<: *environment
      PASSWORDS: '{"admin": "${ADMIN_PASSWORD:?run scripts/write_env.py}"}'
    ports:
      - 127.0.0.1:${AIRFLOW_PORT:-8080}:8080
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8080/api/v2/version')"]

  scheduler:
    <<: *airflow
    command: airflow scheduler
    healthcheck:
      <<: *patience
      test: airflow jobs check --local --job-type SchedulerJob

  dag-processor:
    <<: *airflow
    command: airflow dag-processor
    healthcheck:
      <<: *patience
      test: airflow jobs check --local --job-type DagProcessorJob

  triggerer:
    <<: *airflow
    command: airflow triggerer
    healthcheck:
      <<: *patience
      test: airflow jobs check --local --job-type TriggererJob

  worker:
    <<: *airflow
    command: airflow celery worker
    stop_grace_period: 10m # running tasks may finish
    depends_on:
      api-server: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: >-
        celery --app airflow.providers.celery.executors.celery_executor.app
        inspect ping --timeout 10 --destination "celery@$$(hostname)"

configs:
  history-database:
    content: CREATE DATABASE driftline;

volumes:
  artifacts:
  logs:
  postgres:
