// Where a case gets its images. clbench's fixture is built for timing, and the tests' fixture puts
// them between guard zones or behind events.
#pragma once

#include <vector>

#include "cases/case.hpp"

namespace clpix::cases {

/// An image in the memory that the case names. At most one of the views is set.
struct Operand {
  ImageView device;
  HostView host;

  bool on_device() const { return device.buffer() != nullptr; }
  const ViewShape& shape() const {
    return on_device() ? static_cast<const ViewShape&>(device) : host;
  }
};

std::uint64_t bytes_of(const ViewShape& shape);

/// For a case that brings no picture. The result is at least that large.
using MakePicture = Pixels (*)(Size, Format);

/// What the pinned hashes were taken on.
Pixels pinned_noise(Size size, Format format);

class Fixture {
 public:
  Fixture(const Fixture&) = delete;
  Fixture& operator=(const Fixture&) = delete;
  virtual ~Fixture() = default;

  const Case& job() const { return job_; }
  const Queue& queue() const { return queue_; }
  /// The case's picture in ordinary memory. It must not be changed.
  const HostView& picture() const { return picture_; }

  /// Inputs hold their pixels once the job's wait list has ended. No pixels give no view, as for an
  /// absent mask.
  Operand input(const ConstHostView& pixels);
  Operand input() { return input(picture_); }
  /// The picture, as an input that is also an output.
  Operand in_place();
  Operand output(Size size, Format format);

  /// On the device, whatever the case's memory, for what is prepared ahead of the job, such as
  /// templates. It holds its pixels once copied() has ended. No pixels give no view.
  virtual ImageView device_copy(const ConstHostView& pixels) = 0;
  virtual WaitList copied() const { return {}; }

  /// For checks, after the job has run.
  virtual Pixels read(const Operand& operand, Rect part) const = 0;
  Pixels read_all(const Operand& operand) const;
  /// The bytes of all outputs, and then the job's value if it has one.
  std::string result_of(const Job& work) const;

  const std::vector<Operand>& inputs() const { return inputs_; }
  const std::vector<Operand>& outputs() const { return outputs_; }

 protected:
  Fixture(const Queue& queue, Case job, MakePicture make_picture);

  virtual Operand make_input(const ConstHostView& pixels, bool is_written) = 0;
  virtual Operand make_output(Size size, Format format) = 0;

 private:
  Case job_;
  Queue queue_;
  Pixels whole_picture_;
  HostView picture_;
  std::vector<Operand> inputs_;
  std::vector<Operand> outputs_;
};

/// Compares `output` with `expected(part)`. Of a large image it takes some whole rows and columns,
/// the borders among them, which meets every row and column at a small part of the cost.
Verdict check_pixels(const Fixture& fixture, const Operand& output,
                     const std::function<Pixels(Rect part)>& expected);

}  // namespace clpix::cases
