"""clbench's cases as one would write them with other libraries."""

import functools
import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

Work = Callable[[], object]
Device = dict[str, Any]

MATCH_CASES = ("match-large", "match-16", "match-64", "match-128")
CIRCLES = {
    "lbp-circular": (8, 1),
    "lbp-8-1-u16": (8, 1),
    "lbp-8-2": (8, 2),
    "lbp-16-2": (16, 2),
    "lbp-24-3": (24, 3),
}
ADDEND = 100


class Unavailable(Exception):
    """The library is installed but cannot run here."""


@dataclass
class Job:
    work: Work
    # Called after the work, for what a reader should know beside the time.
    note: Callable[[], str] = str


class Peer(Protocol):
    name: str
    version: str
    # Whether a first run builds kernels, and so must not be timed.
    compiles: bool

    def job(self, case: "Case") -> Job | None:
        """None if the library has nothing like this case."""


@functools.lru_cache(maxsize=1)
def noise(width: int, height: int, pixel_format: str) -> Any:
    dtype: Any = np.uint16 if pixel_format == "gray16" else np.uint8
    shape = (height, width, 3) if pixel_format == "bgr8" else (height, width)
    return np.random.default_rng(1).integers(
        np.iinfo(dtype).max + 1, size=shape, dtype=dtype
    )


class Case:
    """Noise of the size and format that clbench ran on, with a crop of it as any template."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.name: str = entry["name"]
        self._entry = entry

    @property
    def image(self) -> Any:
        return noise(*self._entry["size"], self._entry["format"])

    @property
    def crop_at(self) -> tuple[int, int]:
        """Row and column."""
        (width, height), (part_width, part_height) = (
            self._entry["size"],
            self._entry["template"],
        )
        return (height - part_height) // 2, (width - part_width) // 3

    @property
    def template(self) -> Any:
        (top, left), (width, height) = self.crop_at, self._entry["template"]
        return self.image[top : top + height, left : left + width].copy()


class OpenCv:
    """On the host, or through UMat on clbench's device."""

    def __init__(self, device: Device, opencl: bool) -> None:
        # OpenCV reads this once, and without it never takes a CPU device.
        os.environ["OPENCV_OPENCL_DEVICE"] = (
            f"{device['platform']}::{device['name'].split(':')[0]}"
        )
        self.cv: Any = importlib.import_module("cv2")
        self.name = "OpenCV OpenCL" if opencl else "OpenCV CPU"
        self.version: str = self.cv.__version__
        self.compiles = self.opencl = opencl
        self.cv.ocl.setUseOpenCL(opencl)
        if opencl and not self.cv.ocl.useOpenCL():
            raise Unavailable(f"OpenCV cannot use {device['name']}")

    def place(self, array: Any) -> Any:
        return self.cv.UMat(array) if self.opencl else array

    def fetch(self, placed: Any) -> Any:
        return placed.get() if self.opencl else placed

    def finished(self, work: Work) -> Work:
        return (lambda: (work(), self.cv.ocl.finish())) if self.opencl else work

    def match_job(self, case: Case) -> Job:
        large = case.name == "match-large"
        dtype = np.float32 if large else np.uint8
        image, template = (
            self.place(part.astype(dtype)) for part in (case.image, case.template)
        )
        method = self.cv.TM_SQDIFF if large else self.cv.TM_CCOEFF_NORMED
        scores = self.place(
            np.zeros(np.subtract(case.image.shape, case.template.shape) + 1, "f4")
        )

        def note() -> str:
            score = self.fetch(scores)[case.crop_at]
            return f"{'as f32, ' if large else ''}scores {score:.7g} at the crop"

        work = self.finished(
            lambda: self.cv.matchTemplate(image, template, method, scores)
        )
        return Job(work, note)

    def job(self, case: Case) -> Job | None:
        cv, scalar = self.cv, (ADDEND, 0, 0, 0)
        if case.name in MATCH_CASES:
            return self.match_job(case)
        if case.name == "gray":
            colour, gray = self.place(case.image), self.place(case.image[..., 0].copy())
            return Job(
                self.finished(lambda: cv.cvtColor(colour, cv.COLOR_BGR2GRAY, gray))
            )
        if case.name == "add" or (case.name == "add-host" and not self.opencl):
            image = self.place(case.image.copy())
            return Job(self.finished(lambda: cv.add(image, scalar, image)))
        if case.name == "add-host":
            return Job(lambda: cv.add(cv.UMat(case.image), scalar).get())
        if case.name == "minmax":
            image = self.place(case.image)
            return Job(lambda: cv.minMaxLoc(image))
        if case.name == "minmax-host":
            return Job(lambda: cv.minMaxLoc(self.place(case.image)))
        return None


class ScikitImage:
    name = "scikit-image"
    compiles = False

    def __init__(self, _device: Device) -> None:
        self.version: str = importlib.import_module("skimage").__version__
        self.feature: Any = importlib.import_module("skimage.feature")
        self.color: Any = importlib.import_module("skimage.color")

    def histograms(self, stack: Any) -> list[Any]:
        """Of 8 by 8 cells of each square picture, with one count for all of its cells."""
        grid, bins = 8, 59
        height, width = min(stack.shape), stack.shape[1]
        lines, columns = np.ogrid[:height, :width]
        first_bins = (lines * grid // height * grid + columns * grid // width) * bins
        rows = []
        for top in range(0, len(stack) - height + 1, height):
            picture = stack[top : top + height]
            codes = self.feature.local_binary_pattern(picture, 8, 1, "nri_uniform")
            places = (first_bins + codes.astype(int)).ravel()
            rows.append(np.bincount(places, minlength=grid * grid * bins))
        return rows

    def job(self, case: Case) -> Job | None:
        if case.name == "gray":
            return Job(lambda: self.color.rgb2gray(case.image), lambda: "to f64")
        if case.name in CIRCLES:
            points, radius = CIRCLES[case.name]
            codes = self.feature.local_binary_pattern
            return Job(lambda: codes(case.image, points, radius, "uniform"))
        if case.name == "lbp-stack":
            return Job(lambda: self.histograms(case.image))
        if case.name in MATCH_CASES and case.name != "match-large":  # It has no sqdiff.
            template = case.template
            return Job(lambda: self.feature.match_template(case.image, template))
        return None


class CuPy:
    name = "CuPy"
    compiles = True

    def __init__(self, device: Device) -> None:
        self.cp: Any = importlib.import_module("cupy")
        self.version: str = self.cp.__version__
        if "NVIDIA" not in device["vendor"]:
            raise Unavailable("clbench did not run on an NVIDIA device")

    def finished(self, work: Work) -> Work:
        return lambda: (work(), self.cp.cuda.runtime.deviceSynchronize())

    def transforms_job(self, case: Case) -> Job:
        """What any match through cuFFT must do at the least, at the faster of two sizes."""
        cp, cufft = self.cp, importlib.import_module("cupy.cuda.cufft")

        def transforms(shape: tuple[int, ...]) -> Work:
            image = cp.random.random(shape, dtype=cp.float64)
            spectrum = cp.empty((shape[0], shape[1] // 2 + 1), cp.complex128)
            back = cp.empty_like(image)
            # Plans are run directly: cupy.fft would add a copy and a scaling pass.
            get_plan = importlib.import_module("cupyx.scipy.fft").get_fft_plan
            forward = get_plan(image, value_type="R2C")
            inverse = get_plan(spectrum, shape=shape, value_type="C2R")

            def work() -> None:
                forward.fft(image, spectrum, cufft.CUFFT_FORWARD)
                forward.fft(image, spectrum, cufft.CUFFT_FORWARD)
                inverse.fft(spectrum, back, cufft.CUFFT_INVERSE)

            return work

        exact = case.image.shape
        padded = tuple(1 << (side - 1).bit_length() for side in exact)
        works = {shape: transforms(shape) for shape in (exact, padded)}
        benchmark = importlib.import_module("cupyx.profiler").benchmark
        times = {
            s: benchmark(work, n_repeat=5).gpu_times.min() for s, work in works.items()
        }
        best = min(times, key=times.__getitem__)
        note = f"cuFFT's three bare fp64 transforms of {best[1]}x{best[0]}"
        return Job(self.finished(works[best]), lambda: note)

    def job(self, case: Case) -> Job | None:
        cp = self.cp
        if case.name == "match-large":
            return self.transforms_job(case)
        if case.name == "add":
            image = cp.asarray(case.image)
            add = cp.ElementwiseKernel(
                "uint16 x", "uint16 y", f"y = min(x + {ADDEND}, 65535)"
            )
            return Job(self.finished(lambda: add(image, image)))
        if case.name == "minmax":
            image = cp.asarray(case.image)
            return Job(lambda: (int(image.argmin()), int(image.argmax())))
        return None


PEERS: dict[str, Callable[[Device], Peer]] = {
    "opencv": lambda device: OpenCv(device, opencl=False),
    "opencv-opencl": lambda device: OpenCv(device, opencl=True),
    "skimage": ScikitImage,
    "cupy": CuPy,
}
