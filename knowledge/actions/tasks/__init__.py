"""Work that needs a language model: we ask, something answers, we check the answer and save it."""
