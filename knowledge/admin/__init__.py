"""The curators' admin. `urls` imports every screen."""
