"""clbench's cases as one would write them with other libraries."""

import ctypes
import importlib
import importlib.metadata
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from inputs import STRAIN, Case

Work = Callable[[], object]
Device = dict[str, Any]

MATCH_CASES = ("match-large", "match-16", "match-64", "match-128")
# OpenCV scores every window, so noise costs it what a photograph does.
PHOTO_CASES = ("find-photo", "icons-photo", "templates-photo", "find-large")
FIND_CASES = ("find-small", "find-64", "icons-100", *PHOTO_CASES)
SHIFT_CASES = (
    "shifts-32",
    "shifts-32-u16",
    "shifts-32-f32",
    "shifts-128-u16",
    "shifts-128-f32",
)
# Of a case with more templates, a loop is timed over this many.
MOST_TEMPLATES = 4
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
    # The part of the case that the work does. The time is scaled up to the whole.
    share: float = 1


class Peer(Protocol):
    name: str
    version: str
    # Whether a first run builds kernels, and so must not be timed.
    compiles: bool

    def job(self, case: Case) -> Job | None:
        """None if the library has nothing like this case."""


def register_job(package: str, tiles: Sequence[Any]) -> Job:
    """For scikit-image, and for cuCIM, which has its interface."""
    register = importlib.import_module(
        f"{package}.registration"
    ).phase_cross_correlation
    first, second, first_mask, second_mask = tiles
    found: list[float] = []

    def work() -> None:
        result = register(
            first,
            second,
            reference_mask=first_mask,
            moving_mask=second_mask,
            overlap_ratio=0.1,
        )
        # Some versions give the shift alone, and others the first of three results.
        shift = result[0] if isinstance(result, tuple) and len(result) == 3 else result
        found[:] = map(float, shift)

    return Job(work, lambda: f"finds ({found[1]:g}, {found[0]:g})")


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

    def best_place(
        self, image: Any, template: Any, scores: Any, by_distance: bool = False
    ) -> Any:
        cv = self.cv
        method = cv.TM_SQDIFF if by_distance else cv.TM_CCOEFF_NORMED
        extremes = cv.minMaxLoc(cv.matchTemplate(image, template, method, scores))
        return extremes[2 if by_distance else 3]

    def find_job(self, case: Case) -> Job:
        large = case.name == "find-large"
        image, template = (
            self.place(part.astype(np.float32) if large else part)
            for part in (case.image, case.template)
        )
        size = np.subtract(case.image.shape, case.template.shape)[:2] + 1
        scores = self.place(np.zeros(size, "f4"))
        # OpenCV keeps nothing between calls, so one template costs what another does.
        count = min(case.template_count, MOST_TEMPLATES)
        places: list[Any] = []

        def work() -> None:
            places[:] = (
                self.best_place(image, template, scores, large) for _ in range(count)
            )

        def note() -> str:
            verb = "finds" if places[0][::-1] == case.crop_at else "misses"
            part = f", scaled up from {count} templates" * (count < case.template_count)
            return "as f32, " * large + f"{verb} the crop{part}"

        return Job(work, note, count / case.template_count)

    def shifts_job(self, case: Case) -> Job:
        grid, widened = case.grid, case.image.dtype == np.uint16
        first, second = (
            image.astype(np.float32) if widened else image
            for image in (case.image, case.moved_image)
        )
        first = first[grid.search :, grid.search :]
        pairs = [
            (
                second[y : y + grid.reach, x : x + grid.reach],
                first[y : y + grid.window, x : x + grid.window],
            )
            for y in range(0, grid.rows * grid.step, grid.step)
            for x in range(0, grid.columns * grid.step, grid.step)
        ]
        scores = np.zeros((2 * grid.search + 1,) * 2, "f4")
        peaks: list[Any] = []

        def work() -> None:
            peaks[:] = (
                self.best_place(region, window, scores) for region, window in pairs
            )

        return Job(work, lambda: "as f32, " * widened + grid.note(peaks))

    def job(self, case: Case) -> Job | None:
        cv, scalar = self.cv, (ADDEND, 0, 0, 0)
        if case.name in FIND_CASES:
            return self.find_job(case)
        if case.name in SHIFT_CASES and not self.opencl:
            return self.shifts_job(case)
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
        if case.name == "register-1024":
            return register_job("skimage", case.tiles)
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

    def shifts_job(self, case: Case) -> Job:
        """All windows in one batch of fp32 transforms, with norms from running sums."""
        cp, grid = self.cp, case.grid
        first, second = cp.asarray(case.image), cp.asarray(case.moved_image)
        window, side, shape = grid.window, 2 * grid.search + 1, (grid.reach, grid.reach)
        peaks: list[Any] = []

        def squares(image: Any, length: int) -> Any:
            """One for each window of the grid, less its mean."""
            down, across = image.strides
            view = cp.lib.stride_tricks.as_strided(
                image,
                (grid.rows, grid.columns, length, length),
                (grid.step * down, grid.step * across, down, across),
            )
            batch = view.astype(cp.float32, order="C").reshape(-1, length, length)
            return batch - batch.mean(axis=(1, 2), keepdims=True)

        def box_sums(batch: Any) -> Any:
            sums = batch.cumsum(axis=1)
            rows = sums[:, window - 1 :].copy()
            rows[:, 1:] -= sums[:, : side - 1]
            sums = rows.cumsum(axis=2)
            boxes = sums[:, :, window - 1 :].copy()
            boxes[:, :, 1:] -= sums[:, :, : side - 1]
            return boxes

        def work() -> None:
            windows = squares(first[grid.search :, grid.search :], window)
            regions = squares(second, grid.reach)
            spectra = cp.fft.rfft2(regions) * cp.fft.rfft2(windows, s=shape).conj()
            products = cp.fft.irfft2(spectra, s=shape)[:, :side, :side]
            spreads = box_sums(regions * regions) - box_sums(regions) ** 2 / window**2
            norms = spreads * (windows * windows).sum(axis=(1, 2), keepdims=True)
            scores = products / cp.sqrt(cp.maximum(norms, 1e-20))
            best = cp.asnumpy(scores.reshape(-1, side * side).argmax(axis=1))
            peaks[:] = best % side, best // side

        return Job(work, lambda: f"in fp32, {grid.note(np.transpose(peaks))}")

    def job(self, case: Case) -> Job | None:
        cp = self.cp
        if case.name in SHIFT_CASES:
            return self.shifts_job(case)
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


class CuCim:
    name = "cuCIM"
    compiles = True

    def __init__(self, device: Device) -> None:
        self.version: str = importlib.import_module("cucim").__version__
        cupy = CuPy(device)
        self.cp, self.finished = cupy.cp, cupy.finished

    def job(self, case: Case) -> Job | None:
        if case.name == "register-1024":
            return register_job(
                "cucim.skimage", [self.cp.asarray(part) for part in case.tiles]
            )
        if case.name in MATCH_CASES and case.name != "match-large":  # It has no sqdiff.
            match = importlib.import_module("cucim.skimage.feature").match_template
            image, template = map(self.cp.asarray, (case.image, case.template))
            return Job(self.finished(lambda: match(image, template)), lambda: "in fp32")
        return None


class Ipp:
    """Intel's library, from the Python package `ipp`. It works on one thread."""

    name = "Intel IPP"
    compiles = False

    def __init__(self, _device: Device) -> None:
        package = importlib.metadata.distribution("ipp")  # Else an ImportError.
        self.version = package.version
        # It looks beside itself for its parts, under names that the package lacks.
        with tempfile.TemporaryDirectory() as folder:
            for file in package.files or []:
                if file.name.endswith(".so.12"):
                    os.symlink(file.locate(), f"{folder}/{file.name}.1")
            for name in ("core", "vm", "s", "i"):
                self.ipp = ctypes.CDLL(
                    f"{folder}/libipp{name}.so.12.1", ctypes.RTLD_GLOBAL
                )

    def job(self, case: Case) -> Job | None:
        if (
            case.name not in MATCH_CASES or case.name == "match-large"
        ):  # It has no u16 sqdiff.
            return None

        class Size(ctypes.Structure):
            _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int))

        image, template = case.image, case.template
        scores = np.zeros(np.subtract(image.shape, template.shape) + 1, "f4")
        sizes = [Size(*part.shape[::-1]) for part in (image, template)]
        mode = 0x10000 | 0x200  # ippiROIValid | ippiNormCoefficient
        needed = ctypes.c_int()
        self.ipp.ippiCrossCorrNormGetBufferSize(*sizes, mode, ctypes.byref(needed))
        buffer = np.zeros(needed.value, "u1")

        def work() -> None:
            status = self.ipp.ippiCrossCorrNorm_8u32f_C1R(
                *(image.ctypes, image.strides[0], sizes[0]),
                *(template.ctypes, template.strides[0], sizes[1]),
                *(scores.ctypes, scores.strides[0], mode, buffer.ctypes),
            )
            if status != 0:
                raise RuntimeError(f"status {status}")

        return Job(
            work, lambda: f"one thread, scores {scores[case.crop_at]:.7g} at the crop"
        )


class OpenPiv:
    name = "OpenPIV"
    compiles = False

    def __init__(self, _device: Device) -> None:
        self.version = importlib.metadata.version("openpiv")  # Else an ImportError.
        self.windef: Any = importlib.import_module("openpiv.windef")

    def job(self, case: Case) -> Job | None:
        """Three passes with deformed images, ending on clpix's windows and step."""
        if case.name != "field-affine":
            return None
        first, second = case.strained
        settings = self.windef.PIVSettings(
            windowsizes=(64, 32, 32), overlap=(32, 16, 16)
        )
        settings.num_iterations = 3
        settings.min_max_u_disp = settings.min_max_v_disp = (-64, 64)
        field: list[Any] = []

        def work() -> None:
            field[:] = self.windef.simple_multipass(first, second, settings)

        def note() -> str:
            # Its y runs upwards, and each vector lies half-way along its path.
            x, y, u, v, _ = map(np.asarray, field)
            rates = np.divide(STRAIN, 1 + np.divide(STRAIN, 2))
            off_x = u - rates[0] * (x - first.shape[1] / 2)
            off_y = -v - rates[1] * (y[::-1] - first.shape[0] / 2)
            return f"{np.mean(np.hypot(off_x, off_y) < 1):.0%} within a pixel"

        return Job(work, note)


PEERS: dict[str, Callable[[Device], Peer]] = {
    "opencv": lambda device: OpenCv(device, opencl=False),
    "opencv-opencl": lambda device: OpenCv(device, opencl=True),
    "skimage": ScikitImage,
    "cupy": CuPy,
    "cucim": CuCim,
    "ipp": Ipp,
    "openpiv": OpenPiv,
}
