find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(TIFF REQUIRED)

# Users include "imageio/read.hpp" and "imageio/write.hpp".
add_library(clpix_imageio STATIC
  colour.cpp orientation.cpp raster.cpp read.cpp samples.cpp source.cpp write.cpp
  bmp.cpp jpeg.cpp npy.cpp png.cpp pnm.cpp tiff_file.cpp tiff_pixels.cpp tiff.cpp)
clpix_configure_target(clpix_imageio)
target_link_libraries(clpix_imageio
  PUBLIC clpix_tool_common
  PRIVATE PNG::PNG JPEG::JPEG TIFF::TIFF Threads::Threads)
