#!/usr/bin/env python
"""The command line. Installed, the same program is called `graphium`."""

from graphium_site.cli import main

if __name__ == "__main__":
    main()
