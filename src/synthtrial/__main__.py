"""`python -m synthtrial` is the `synthtrial` command."""

from synthtrial.cli.app import app

if __name__ == "__main__":
    app(prog_name="synthtrial")
