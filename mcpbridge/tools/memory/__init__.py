"""A memory graph for agents, with branches and time travel, under the names that Mnemograph gives its tools."""
