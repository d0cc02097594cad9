from neuronkit.cli.app import main

main()
