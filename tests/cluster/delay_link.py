#!/usr/bin/env python3
"""Join two new TAP devices by a link that holds every frame back, for kernels without netem.

usage: delay_link.py DEVICE DEVICE MILLISECONDS

It returns once the devices exist, and goes on in the background until it is killed.
"""

import fcntl
import os
import select
import struct
import sys
import time
from collections import deque
from contextlib import suppress

TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x0002, 0x1000
LARGEST_FRAME = 1 << 16


def open_tap(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TAP | IFF_NO_PI))
    return device


def relay(first: int, second: int, delay: float) -> None:
    held: deque[tuple[float, int, bytes]] = deque()  # When each frame is due, and where.
    while True:
        patience = max(held[0][0] - time.monotonic(), 0) if held else None
        for source in select.select([first, second], [], [], patience)[0]:
            frame = os.read(source, LARGEST_FRAME)
            held.append((time.monotonic() + delay, second if source == first else first, frame))
        while held and held[0][0] <= time.monotonic():
            _, target, frame = held.popleft()
            with suppress(OSError):  # The device is not up yet.
                os.write(target, frame)


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    first, second, delay = open_tap(sys.argv[1]), open_tap(sys.argv[2]), float(sys.argv[3]) / 1000
    if os.fork() > 0:
        return
    # Frames are not to wait for a CPU that a rank is using.
    with suppress(PermissionError):
        os.nice(-20)
    relay(first, second, delay)


if __name__ == "__main__":
    main()
