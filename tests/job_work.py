"""Work for jobs. A job's process must be able to import it."""

import os
import time

from watchline.vision.errors import InputError


def add_up(line):
    return {"sum": sum(line.ask(number) for number in range(3)), "niceness": os.nice(0), "time": time.time()}


def wait(line):
    line.progress("Waiting", 0.5)
    time.sleep(600)


def refuse(line):
    raise InputError("the file is empty")


def crash(line):
    os._exit(3)


def break_down(line):
    raise ValueError("hunter2")
