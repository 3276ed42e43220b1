from domainmt.cli.app import main

main()
