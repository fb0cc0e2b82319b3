#include "common/output_file.hpp"

#include <cerrno>
#include <filesystem>
#include <random>
#include <utility>

#include "clpix/error.hpp"

namespace clpix::tools {
namespace fs = std::filesystem;

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code ignored;
  const fs::file_status old = fs::status(fs::u8path(path_), ignored);
  if (fs::is_directory(old)) fail("it is a folder");
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    // Renaming would replace the pipe or the device itself.
    stream_ = open_file(path_, "wb");
    if (!stream_) fail(last_system_error());
    return;
  }
  if (fs::exists(old) && (old.permissions() & fs::perms::owner_write) == fs::perms::none) {
    fail("it is read-only");
  }

  target_ = detail::follow_links(fs::u8path(path_));
  if (!target_.has_filename()) fail("the path has no file name");
  const std::string name = ".clpix-" + std::to_string(std::random_device()()) + ".part";
  temporary_ = (target_.parent_path() / name).u8string();
  stream_ = open_file(temporary_, "w+bx");
  if (!stream_) fail(errno == ENOENT ? "its folder does not exist" : last_system_error());
  partial_.emplace(fs::u8path(temporary_));
  remove_on_interrupt(temporary_.c_str());
  if (fs::exists(old)) fs::permissions(partial_->path(), old.permissions(), ignored);
}

OutputFile::~OutputFile() {
  stream_.reset();
  if (temporary_.empty()) return;
  partial_.reset();
  keep_on_interrupt(temporary_.c_str());
}

void OutputFile::write(const void* data, std::size_t size) {
  if (size != 0 && std::fwrite(data, 1, size, stream()) != size) fail(last_system_error());
}

void OutputFile::allow_seeking() {
  if (!temporary_.empty() || pipe_) return;
  File copy(std::tmpfile());
  if (!copy)
    fail("it is a pipe or a device, and no temporary file could be made: " + last_system_error());
  pipe_ = std::exchange(stream_, std::move(copy));
}

void OutputFile::close() {
  if (!stream_) return;
  if (pipe_) {
    if (!seek_file(stream(), 0, SEEK_SET) || !copy_stream(stream(), pipe_.get()))
      fail(last_system_error());
    stream_ = std::move(pipe_);
  }
  if (std::fflush(stream()) != 0 || std::ferror(stream()) != 0) fail(last_system_error());
  if (!temporary_.empty() && !sync_file(stream())) fail(last_system_error());
  if (std::fclose(stream_.release()) != 0) fail(last_system_error());
}

void OutputFile::commit() {
  close();
  if (temporary_.empty()) return;
  if (const std::error_code error = partial_->rename_over(target_)) fail(error.message());
  keep_on_interrupt(temporary_.c_str());
  temporary_.clear();
}

void OutputFile::fail_in_encoder(const std::string& message) const {
  fail(std::ferror(stream()) != 0 ? last_system_error() : message);
}

void OutputFile::fail(const std::string& cause) const {
  throw Error(ErrorKind::io, "cannot write '" + path_ + "': " + cause);
}

}  // namespace clpix::tools
