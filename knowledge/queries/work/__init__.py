"""Durable work: tasks, their plans and leases, code anchors and skills."""
