find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(GIF 5.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(WEBP REQUIRED IMPORTED_TARGET libwebp libwebpdemux)

# Users include "imageio/read.hpp" and "imageio/write.hpp".
add_library(clpix_imageio STATIC
  colour.cpp orientation.cpp raster.cpp read.cpp recognise.cpp samples.cpp source.cpp write.cpp
  bmp.cpp gif.cpp jpeg.cpp npy.cpp npy_header.cpp png.cpp pnm.cpp webp.cpp
  tiff.cpp tiff_file.cpp tiff_pages.cpp tiff_pixels.cpp tiff_write.cpp)
clpix_configure_target(clpix_imageio)
target_link_libraries(clpix_imageio
  PUBLIC clpix_tool_common
  PRIVATE PNG::PNG JPEG::JPEG TIFF::TIFF GIF::GIF PkgConfig::WEBP Threads::Threads)
