"""The steps of scripts/check_release.py, and the builds and environments that they share."""
