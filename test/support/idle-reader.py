"""Runs a command whose output goes to a real terminal or pipe, which this reads only when it is told to.

Its argument is JSON: {kind: "terminal" | "pipe", command, env, cwd, full, ownStderr}. `full` leaves no room from the
start. It prints JSON lines: {pid}, then {text} for what it reads, and at last {code, blocking, cooked}. Each line on
stdin is an order: "read BYTES" (so many every 20 ms), "type TEXT", "crowd" (a second writer gets stuck), or "close".
"""
import codecs
import fcntl
import json
import os
import select
import subprocess
import sys
import termios
import threading

plan = json.loads(sys.argv[1])
is_terminal = plan["kind"] == "terminal"
near, far = os.openpty() if is_terminal else os.pipe()
os.set_blocking(near, False)
decoder = codecs.getincrementaldecoder("utf-8")("replace")


def tell(**message):
    print(json.dumps(message), flush=True)


def fill():
    os.set_blocking(far, False)
    # A terminal makes more room a moment after it was first full.
    while select.select([], [far], [], 0.1)[1]:
        try:
            while True:
                os.write(far, b"\0" * 256)
        except BlockingIOError:
            pass
    os.set_blocking(far, True)


def read(size):
    if near is None or size == 0 or not select.select([near], [], [], 0.05)[0]:
        return False
    tell(text=decoder.decode(os.read(near, size)).replace("\0", ""))
    return True


def modes():
    cooked = termios.ECHO | termios.ICANON
    if near is None or not is_terminal:
        return {}
    return {"blocking": os.get_blocking(far), "cooked": termios.tcgetattr(far)[3] & cooked == cooked}


if plan.get("full"):
    fill()
child = subprocess.Popen(
    plan["command"],
    env=plan["env"],
    cwd=plan.get("cwd"),
    stdin=far if is_terminal else subprocess.DEVNULL,
    stdout=far,
    stderr=None if plan.get("ownStderr") else far,
    start_new_session=True,
    preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if is_terminal else None,
)
tell(pid=child.pid)

orders = open(0, "rb", buffering=0)
pace = 0
while child.poll() is None:
    read(pace)
    if not select.select([orders], [], [], 0.02)[0]:
        continue
    order, _, rest = orders.readline().decode().rstrip("\n").partition(" ")
    if order == "read":
        pace = int(rest)
    elif order == "type":
        os.write(near, rest.encode() + b"\r")
    elif order == "crowd":
        threading.Thread(target=os.write, args=(far, b"\0" * 1_000_000), daemon=True).start()
    elif order == "close":
        os.close(near)
        near = None
    else:
        child.kill()
        break
while read(pace and 65536):
    pass
tell(code=child.returncode, **modes())
os._exit(0)
