"""Compiles sources sent on stdin, each after a line with its length. Runs on Python 2.7 too."""

import sys

if sys.path and not sys.path[0]:
    del sys.path[0]  # never import from the repository


def judge(source):
    # type: (bytes) -> str
    try:
        compile(source, "<candidate>", "exec", 0, True)
    except SyntaxError as error:
        return "bad " + str(error.lineno or 0) + " " + type(error).__name__ + ": " + str(error.msg)
    except (ValueError, TypeError) as error:  # NUL bytes, before 3.12
        return "bad 0 " + str(error)
    except (MemoryError, RuntimeError, OverflowError) as error:
        return "unsure 0 " + type(error).__name__
    return "good 0 "


def main():
    # type: () -> None
    stdin = getattr(sys.stdin, "buffer", sys.stdin)
    stdout = getattr(sys.stdout, "buffer", sys.stdout)
    for length in iter(stdin.readline, b""):
        answer = judge(stdin.read(int(length))).replace("\n", " ") + "\n"  # type: ignore[arg-type]
        stdout.write(answer.encode("utf-8", "replace"))  # type: ignore[arg-type]
        stdout.flush()


main()
