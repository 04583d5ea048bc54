"""Monitor files and the environment's settings. Light enough to load while Airflow parses DAGs."""
