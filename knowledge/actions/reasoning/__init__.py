"""Writing typed reasoning. Nothing here makes a page, so nothing asserted here counts as a checked claim."""
