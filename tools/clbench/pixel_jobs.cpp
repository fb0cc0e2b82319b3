// The cases that are limited by memory bandwidth.
#include <algorithm>

#include "clbench/host_code.hpp"
#include "clbench/jobs.hpp"
#include "reference/lbp.hpp"
#include "reference/noise.hpp"
#include "reference/pointwise.hpp"

namespace clpix::bench {

Verdict check_strips(const Stage& stage, const Operand& output,
                     const std::function<Pixels(Rect)>& expected) {
  const Size size = output.shape().size();
  const Size strip{std::min(size.width, 5), std::min(size.height, 5)};
  const Size corners{size.width - strip.width + 1, size.height - strip.height + 1};
  for (const Point at : {Point{0, 0}, Point{corners.width - 1, corners.height - 1},
                         reference::Random{1}.point_in(corners)}) {
    for (const Rect part :
         {Rect{0, at.y, size.width, strip.height}, Rect{at.x, 0, strip.width, size.height}}) {
      const std::string fault = reference::difference(stage.read(output, part), expected(part));
      if (fault.empty()) continue;
      return "counting from " + reference::describe(Point{part.x, part.y}) + ", " + fault;
    }
  }
  return {};
}

Job copy_job(Stage& stage) {
  const ImageView in = stage.input().device;
  const Operand out = stage.output(in.size(), in.format());
  const auto run = [in, out](const Queue& queue) {
    cl_event done = nullptr;
    check(clEnqueueCopyBuffer(queue.get(), in.buffer(), out.device.buffer(), 0, 0,
                              in.pitch() * in.height(), 0, nullptr, &done),
          "copying a buffer");
    return Event::adopt(done);
  };
  const auto expected = [&stage](Rect part) {
    return reference::copy_of(stage.picture().region(part));
  };
  return {run, [=, &stage] { return check_strips(stage, out, expected); }, 2 * bytes_of(in)};
}

Job gray_job(Stage& stage) {
  const Operand in = stage.input();
  const Operand out = stage.output(stage.job().size, make_format(element_of(stage.job().format)));
  const auto run = [in, out, threads = stage.job().host_threads](const Queue& queue) {
    if (threads > 0) {
      host_gray(in.host, out.host, threads);
    } else if (in.on_device()) {
      grayscale(queue, in.device, out.device);
    } else {
      grayscale(queue, in.host, out.host);
    }
    return Event{};
  };
  const auto expected = [&stage](Rect part) {
    return reference::grayscale(stage.picture().region(part));
  };
  return {run, [=, &stage] { return check_strips(stage, out, expected); },
          bytes_of(in.shape()) + bytes_of(out.shape())};
}

Job add_job(Stage& stage) {
  const Operand image = stage.in_place();
  const auto run = [image, threads = stage.job().host_threads](const Queue& queue) {
    if (threads > 0) {
      host_add(image.host, addend, threads);
    } else if (image.on_device()) {
      add(queue, image.device, addend, image.device);
    } else {
      add(queue, image.host, addend, image.host);
    }
    return Event{};
  };
  const auto expected = [&stage](Rect part) {
    return reference::add(stage.picture().region(part), addend);
  };
  return {run, [=, &stage] { return check_strips(stage, image, expected); },
          2 * bytes_of(image.shape())};
}

Job minmax_job(Stage& stage) {
  const Operand in = stage.input();
  const auto result = std::make_shared<MinMax>();
  const auto run = [in, result, threads = stage.job().host_threads](const Queue& queue) {
    if (threads > 0) {
      *result = host_minmax(in.host, threads);
    } else {
      *result = in.on_device() ? minmax(queue, in.device) : minmax(queue, in.host);
    }
    return Event{};
  };
  const auto check = [&stage, result]() -> Verdict {
    const std::string got = reference::describe(*result);
    const std::string wanted = reference::describe(reference::minmax(stage.picture()));
    return got == wanted ? "" : got + "; not " + wanted;
  };
  return {run, check, bytes_of(in.shape())};
}

Job lbp_job(Stage& stage) {
  const Case& job = stage.job();
  if (!job.lbp.is_square() && reference::is_float(job.format)) {
    throw Skipped{"interpolated floats have no exact result to check against"};
  }
  const Operand in = stage.input();
  const Operand out = stage.output(job.size, job.lbp.code_format());
  // There is no call from host to host, so this does what a caller would.
  const bool transfers = !in.on_device() && job.host_threads == 0;
  const ImageView source = transfers ? stage.device_image(job.size, job.format) : in.device;
  const ImageView codes = transfers ? stage.device_image(job.size, out.host.format()) : out.device;
  const auto run = [=, &job](const Queue& queue) {
    if (job.host_threads > 0) {
      host_lbp(in.host, out.host, job.host_threads);
      return Event{};
    }
    if (transfers) upload(queue, in.host, source);
    lbp(queue, source, codes, job.lbp);
    if (transfers) download(queue, codes, out.host).wait();
    return Event{};
  };
  const auto expected = [&stage](Rect part) {
    return reference::lbp(stage.picture(), stage.job().lbp, part);
  };
  return {run, [=, &stage] { return check_strips(stage, out, expected); },
          bytes_of(in.shape()) + bytes_of(out.shape())};
}

Job histogram_job(Stage& stage) {
  const Operand in = stage.input();
  HistogramOptions options;
  options.bins = 10;
  const auto counts = std::make_shared<std::vector<double>>();
  const auto run = [=](const Queue& queue) {
    *counts = in.on_device() ? lbp_histogram(queue, in.device, {}, options)
                             : lbp_histogram(queue, in.host, {}, options);
    return Event{};
  };
  const auto check = [=, &stage]() -> Verdict {
    const Pixels codes = reference::lbp(reference::grayscale(stage.picture()));
    return {*counts == reference::histogram(codes, {}, options) ? "" : "the counts differ"};
  };
  return {run, check};
}

}  // namespace clpix::bench
