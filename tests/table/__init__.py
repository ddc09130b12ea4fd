"""Checks that every operator gets by having samples."""
