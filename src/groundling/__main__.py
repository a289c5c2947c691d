from groundling.cli import main

main()
