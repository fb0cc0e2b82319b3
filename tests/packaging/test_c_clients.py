"""The installed C interface: its symbols and layouts, and clients in C, ctypes and FFmpeg."""

import ctypes as c
import os
import re
import shlex

import c_abi
import numpy as np
import pyopencl
import pytest
from consumers import HERE, ROOT, install_and_move, library_folder, run, symbols
from scipy import ndimage


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install_and_move(
        os.environ["CLPIX_BUILD_DIR"], tmp_path_factory.mktemp("installed")
    )


def compile_c(prefix, source, program, *packages):
    libraries = library_folder(prefix)
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "clpix",
        *packages,
        PKG_CONFIG_PATH=libraries / "pkgconfig",
    )
    strict = [
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Werror",
        f"-Wl,-rpath,{libraries}",
    ]
    run(os.environ["CC"], *strict, source, *shlex.split(flags), "-o", program)
    return program


def test_no_symbol_or_layout_changes_without_the_version(prefix):
    libraries = library_folder(prefix)
    current, record = (
        c_abi.describe(prefix / "include"),
        c_abi.record_of(libraries / "libclpix.so"),
    )
    assert current == record.read_text().splitlines(), "docs/testing.md says what to do"
    for earlier in c_abi.RECORDS.glob(record.name.split(".")[0] + ".*.txt"):
        assert c_abi.broken_since(earlier.read_text().splitlines(), current) == [], (
            "raise SOVERSION"
        )
    exported = symbols(
        "--dynamic", libraries / "libclpix.so", libraries / "libclpix_cache.so"
    )
    declared = re.findall(r"^call (\w+)", "\n".join(current), re.MULTILINE)
    assert {name for name in exported if name.startswith("clpix_")} == set(declared)


@pytest.mark.parametrize(
    "old, new, breaks",
    [
        ("float score, cover;", "double score, cover;", True),
        ("float score, cover;", "float score, cover, more;", True),
        ("CLPIX_BGR = 2", "CLPIX_BGR = 7", True),
        ("size_t b_count", "int b_count", True),
        ("} clpix_find_options;", "double more; } clpix_find_options;", False),
    ],
)
def test_a_change_would_be_noticed(prefix, tmp_path, old, new, breaks):
    header = (prefix / "include/clpix/clpix.h").read_text()
    (tmp_path / "clpix").mkdir()
    (tmp_path / "clpix/clpix.h").write_text(header.replace(old, new))
    before, after = (
        c_abi.describe(prefix / "include"),
        c_abi.describe(tmp_path, prefix / "include"),
    )
    assert after != before
    assert bool(c_abi.broken_since(before, after)) == breaks


def test_a_cmake_project_that_has_only_c(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(only_c C)\nfind_package(clpix REQUIRED)\n"
        f'add_executable(program "{HERE}/consumer/c_own_kernel.c")\n'
        "target_link_libraries(program clpix::clpix)\n"
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    said = run(tmp_path / "program", tmp_path / "cache", POCL_KERNEL_CACHE="0")
    assert said == "1 compiled, 1 loaded\n"


def test_the_c_of_the_readme_and_the_manual(prefix, tmp_path):
    """The README's lines are a function of an application, which the manual's program calls."""
    blocks = [
        re.search(r"```c\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]
        for page in ("README.md", "docs/c.md")
    ]
    (tmp_path / "all.c").write_text("".join(blocks))
    assert run(compile_c(prefix, tmp_path / "all.c", tmp_path / "all")) == "200 120 1\n"


def struct(*fields):
    return type(
        "Struct",
        (c.Structure,),
        {
            "_fields_": [
                (name, kind) for kind, names in fields for name in names.split()
            ]
        },
    )


def test_ctypes_alone(prefix):
    """As another language's binding: no header, and no OpenCL of its own."""
    library = c.CDLL(str(library_folder(prefix) / "libclpix.so"))
    library.clpix_error_message.restype = c.c_char_p
    image_type = struct(
        (c.c_void_p, "data memory"),
        (c.c_int, "width height element layout"),
        (c.c_size_t, "pitch offset"),
        (c.c_int * 4, "region"),
        (c.c_void_p, "mask"),
        (c.c_size_t, "frame_pitch"),
        (c.c_int, "frames"),
    )
    options = struct(
        (c.c_size_t, "struct_size"),
        (c.c_int64, "top"),
        (c.c_double, "overlap"),
        (c.c_float, "threshold"),
        (c.c_int, "subpixel refine per_template"),
        (c.c_int * 4, "region"),
        (c.c_double, "max_difference"),
    )()
    hits = (
        struct(
            (c.c_size_t, "template_index"),
            (c.c_double, "subpixel_x subpixel_y"),
            (c.c_int, "x y"),
            (c.c_float, "score cover"),
        )
        * 2
    )()

    pixels = np.random.default_rng(1).integers(0, 65536, (90, 120), np.uint16)
    pixels[5:29, 8:32] = pixels[60:84, 10:34] = pixels[43:67, 71:95]
    image, part = (image_type(pixels.ctypes.data, None, 120, 90, 2) for _ in range(2))
    part.region[:] = 71, 43, 24, 24
    runtime, queue, matcher, count = (
        c.c_void_p(),
        c.c_void_p(),
        c.c_void_p(),
        c.c_size_t(),
    )
    assert library.clpix_runtime_open(None, None, c.byref(runtime), c.byref(queue)) == 0

    def create(method):
        return library.clpix_matcher_create(
            runtime,
            queue,
            c.byref(part),
            c.c_size_t(1),
            method,
            None,
            c.byref(matcher),
            0,
            None,
        )

    def find():
        return library.clpix_matcher_find(
            matcher,
            queue,
            c.byref(image),
            c.byref(options),
            hits,
            c.c_size_t(2),
            c.byref(count),
            0,
            None,
        )

    assert (create(6), library.clpix_error_message()) == (
        -3001,
        b"the method is unknown",
    )
    assert create(5) == 0
    assert (
        library.clpix_find_options_init(c.byref(options), c.c_size_t(c.sizeof(options)))
        == 0
    )
    assert (find(), count.value) == (0, 1)
    options.threshold = 0.9
    assert (find(), count.value) == (-3002, 3)
    assert [(hit.x, hit.y, hit.score) for hit in hits] == [(8, 5, 1), (71, 43, 1)]
    assert (
        library.clpix_matcher_destroy(matcher)
        == library.clpix_runtime_destroy(runtime)
        == 0
    )


@pytest.fixture(scope="module")
def follower(prefix):
    source = prefix / "share/doc/clpix/examples/ffmpeg_follow.c"
    return compile_c(
        prefix, source, prefix / "follow", "libavformat", "libavcodec", "libavutil"
    )


def device_for_ffmpeg(prefix):
    """The one that clpix prefers, by FFmpeg's numbers."""
    listing = run(prefix / "bin/clpix", "devices")
    chosen = next(line for line in listing.splitlines() if "(default)" in line)
    return next(
        f"{i}.{j}"
        for i, platform in enumerate(pyopencl.get_platforms())
        for j, device in enumerate(platform.get_devices())
        if device.name.strip() in chosen
    )


@pytest.mark.parametrize("bits, pixel_format", [(8, "yuv420p"), (10, "yuv420p10le")])
def test_ffmpegs_frames(prefix, follower, tmp_path, bits, pixel_format):
    """A part goes round over a still background, in H.264 with its frames out of order."""
    random = np.random.default_rng(bits)
    ground, part = (
        ndimage.gaussian_filter(random.normal(size=(240, 320)), 2) for _ in range(2)
    )
    outline = np.zeros_like(part)
    outline[92:148, 192:248] = 1
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    path = np.column_stack([140 + 60 * np.cos(turn), 100 + 50 * np.sin(turn)])
    with (tmp_path / "raw").open("wb") as raw:
        for x, y in path:
            moved, opacity = (
                ndimage.shift(one, (y - 100, x - 200)) for one in (part, outline)
            )
            luma = np.clip(0.5 + 0.7 * (ground + opacity * (moved - ground)), 0, 1)
            planes = np.append(luma, np.full(luma.size // 2, 0.5)) * (2**bits - 1)
            raw.write(planes.round().astype("u1" if bits == 8 else "<u2").tobytes())
    video = tmp_path / "video.mp4"
    described = f"-f rawvideo -pixel_format {pixel_format} -video_size 320x240 -i"
    coded = "-codec libx264 -crf 12"
    run("ffmpeg", *described.split(), tmp_path / "raw", *coded.split(), video)

    trace, first = tmp_path / "trace.json", ["200", "100", "40", "40"]
    said = run(follower, video, *first, device_for_ffmpeg(prefix), CLPIX_TRACE=trace)
    found = np.loadtxt(said.splitlines())
    assert found[:, 0].tolist() == list(range(len(path)))
    assert np.abs(found[:, 1:3] - path).max() < 0.1
    # Only the template is read back, once, to see that it is not flat.
    commands = trace.read_text()
    assert commands.count("copying an image object") >= len(path)
    assert (
        1 <= commands.count("downloading") <= 2
    )  # On the host's track and the device's.
