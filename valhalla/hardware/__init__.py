"""Machines, and what a condition comes to on one."""
