"""The command line. It only decides between the window and the commands."""

import sys

COMMANDS = ("ask", "ocr", "transcribe", "models", "chats", "doctor")


def main() -> None:
    arguments = sys.argv[1:]
    flags = [argument for argument in arguments if argument.startswith("-")]
    if arguments == ["--version"]:
        from showtell import __version__

        print(f"showtell {__version__}")
    elif set(arguments[:1]) & set(COMMANDS) or set(flags) - {"--capture"}:
        from showtell.cli.commands import run

        run()
    else:  # the window opens sooner without the parser's imports
        from showtell.cli.window import open_window

        files = [argument for argument in arguments if argument not in flags]
        sys.exit(open_window(files, capture=bool(flags)))
