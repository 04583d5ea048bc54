# Airflow and Driftline, at the versions in requirements.txt. Every Airflow service runs this image.
FROM python:3.11-slim-bookworm

# LightGBM's wheel links to the system's OpenMP library.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

ENV AIRFLOW_HOME=/opt/airflow DRIFTLINE_HOME=/var/lib/driftline
WORKDIR /opt/airflow

COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt

COPY pyproject.toml README.md ./
COPY plugins plugins
RUN pip install --no-cache-dir --constraint requirements.txt .

# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 50000 --create-home airflow \
    && install --directory --owner airflow /opt/airflow /opt/airflow/logs /var/lib/driftline
USER airflow

CMD ["airflow", "--help"]
