"""Errors, devices, threads, the cache and atomic writes."""
