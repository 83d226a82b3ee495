"""`python -m synthtrial` is the `synthtrial` command."""

from synthtrial.core.errors import quiet_interrupts


def main() -> None:
    quiet_interrupts()
    from synthtrial.cli.app import app

    app(prog_name="synthtrial")


if __name__ == "__main__":
    main()
