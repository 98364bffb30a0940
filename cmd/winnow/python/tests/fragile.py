"""Runs winnow, and kills it when a request holds the word FATAL, as a crash on some input would."""

import subprocess
import sys

with subprocess.Popen(["winnow", *sys.argv[1:]], stdin=subprocess.PIPE) as server:
    assert server.stdin
    for line in sys.stdin.buffer:
        if b"FATAL" in line:
            server.kill()
            sys.exit("crashed on a request")
        server.stdin.write(line)
        server.stdin.flush()
