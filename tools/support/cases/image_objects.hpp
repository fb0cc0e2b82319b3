// Image objects for cases and tests.
#pragma once

#include <memory>

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix::cases {

/// A view that owns its image object. Copies share it.
class ImageObject : public Target {
 public:
  /// `pixels`, if given, are in the object's own format, with no gaps.
  ImageObject(const Runtime& runtime, Size size, cl_image_format format,
              const void* pixels = nullptr) {
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = size.width;
    shape.image_height = size.height;
    cl_int status = CL_SUCCESS;
    cl_mem image = clCreateImage(runtime.context(), pixels != nullptr ? CL_MEM_COPY_HOST_PTR : 0,
                                 &format, &shape, const_cast<void*>(pixels), &status);
    check(status, "creating an image object");
    owner_.reset(image, clReleaseMemObject);
    static_cast<Target&>(*this) = image_object(image);
  }

 private:
  std::shared_ptr<_cl_mem> owner_;
};

}  // namespace clpix::cases
