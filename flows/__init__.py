"""The ways in: Prefect flows, deployments, settings and the command line."""
