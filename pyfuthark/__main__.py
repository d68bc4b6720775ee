from pyfuthark.cli.main import main

main()
