"""Metrics, protocols, sheets and reports."""
