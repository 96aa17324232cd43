"""Typed objects: samples, instruments, batches and whatever else a curator defines."""
