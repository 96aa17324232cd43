"""How fast the server is over real stdio: beside its peers, and as a vault grows."""
