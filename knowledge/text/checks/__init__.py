"""Reading a sentence against its source without a language model. When unsure, each check stays silent."""
