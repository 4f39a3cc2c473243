"""Statements, and how a verdict on one is reached."""
