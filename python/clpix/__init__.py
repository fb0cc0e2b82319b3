"""Template matching, displacement fields and local binary patterns on any OpenCL device.

NumPy arrays go in and come out, with no set-up call::

    hits = clpix.find(image, part, top=5)

An image is H x W, or H x W x C with 1, 3 or 4 channels. Points are (x, y), a column and a row.
uint8, uint16, int16 and float32 are used as they are. bool becomes uint8 and int8 becomes int16.
Wider types become float32 on their way to the device, after any offset that the call ignores is
taken off; what would be spoilt is a ValueError. A masked array's mask marks pixels that do not
count, and a Pillow image means what its file does. A mask selects where it is not zero.

If any image of a call is a `DeviceImage` or a PyOpenCL array, the call runs where that lies, and an
image that it makes is of that kind too. `queue` chooses another queue than `default_queue()`.
"""

from clpix._device_image import DeviceImage, to_device
from clpix._locating import Locator, Pose, locate
from clpix._matching import Match, Matcher, find, match_template
from clpix._pointwise import MinMax, add, grayscale, minmax
from clpix._queues import (
    CacheStatistics,
    Device,
    Queue,
    build_program,
    default_queue,
    devices,
    set_default_queue,
)
from clpix._registering import Registration, register, register_each, warp
from clpix._shifts import shifts
from clpix._texture import lbp, lbp_histogram

__all__ = [
    "CacheStatistics",
    "Device",
    "DeviceImage",
    "Locator",
    "Match",
    "Matcher",
    "MinMax",
    "Pose",
    "Queue",
    "Registration",
    "add",
    "build_program",
    "default_queue",
    "devices",
    "find",
    "grayscale",
    "lbp",
    "lbp_histogram",
    "locate",
    "match_template",
    "minmax",
    "register",
    "register_each",
    "set_default_queue",
    "shifts",
    "to_device",
    "warp",
]

__version__: str


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import metadata  # Slow to import.

    return metadata.version(__name__)
