"""Reading mind maps. A map is an entity that holds its nodes, and a node's texts are observations with roles."""
