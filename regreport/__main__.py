from regreport.cli import main

main()
