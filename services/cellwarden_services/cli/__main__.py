"""Lets `up` start services with its own interpreter, wherever the command is installed."""

from cellwarden_services.cli.main import main

if __name__ == "__main__":
    main()
