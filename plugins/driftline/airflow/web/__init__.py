"""The pages inside Airflow's UI. They read only the store, never monitor files or sources."""
