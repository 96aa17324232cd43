from graphium_site.cli import main

main()
