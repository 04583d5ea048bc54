"""Writes the secrets that docker-compose.yaml needs to .env in the working directory."""

import os
import secrets
import sys
from base64 import urlsafe_b64encode
from pathlib import Path

NAMES = ("ADMIN_PASSWORD", "API_SECRET_KEY", "JWT_SECRET", "POSTGRES_PASSWORD", "REDIS_PASSWORD")

values = {name: secrets.token_hex(32) for name in NAMES}  # hex needs no escaping in a URL
values["FERNET_KEY"] = urlsafe_b64encode(secrets.token_bytes(32)).decode()

os.umask(0o077)
try:
    with Path(".env").open("x") as file:
        file.writelines(f"{name}={value}\n" for name, value in values.items())
except FileExistsError:
    sys.exit(".env exists, and was left alone: new secrets would lock Airflow out of its database.")
print("Wrote .env. Log in to Airflow as admin, with its ADMIN_PASSWORD.")
