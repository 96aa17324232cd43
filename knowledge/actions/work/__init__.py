"""Durable work: planning, holding a task, importing memory files, and skills."""
