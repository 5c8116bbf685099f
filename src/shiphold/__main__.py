from shiphold.cli import main

main()
