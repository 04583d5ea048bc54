"""Driftline: drift checks that an on-call engineer believes, and retraining that earns its promotion."""
