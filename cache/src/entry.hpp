// The two file formats: an entry, and a bundle of entries. Pure functions of bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format.hpp"
#include "key.hpp"

namespace clpix::cache {

/// A compiled program for one model of device, or a settings text.
struct Entry {
  std::string name;  ///< For people. It is not part of the key.
  Key key;
  std::string content;       ///< The driver's own binary, or the text.
  std::string machine_code;  ///< Preferred to `content` if present: it needs no further compile.
  bool complete = true;      ///< False if priming could spare the driver some work.
  /// What the driver was given when it built the content. The first release did not record them.
  std::optional<std::string> build_options = std::nullopt;

  /// It only records that the program has been built, and left to the driver's own cache.
  bool is_placeholder() const { return content.empty() && !complete; }
};

// So that a stray huge file cannot exhaust the application's memory.
constexpr std::size_t largest_entry = std::size_t{1} << 30;

constexpr std::string_view program_extension = ".program";
constexpr std::string_view settings_extension = ".settings";

/// Hexadecimal digits and an extension, whatever the key holds.
std::string file_name(const Key& key);

// The decoders throw an Error that says what is wrong with the bytes.
std::string encode_entry(const Entry& entry);
Entry decode_entry(std::string_view file);
bool is_entry_of_other_version(std::string_view file);
/// The name and key from the start of a file, unverified: good only for messages.
Entry peek_entry(std::string_view start);

bool starts_a_bundle(std::string_view start);
/// Writes a bundle of entry files that have these sizes. `entry_file` gives one at a time.
void write_bundle(const std::vector<std::uint64_t>& sizes,
                  const std::function<std::string(std::size_t)>& entry_file,
                  const std::function<void(std::string_view)>& write);
/// Passes on each entry and the size of its file. Damage may show only after the last.
void read_bundle(const Source& source,
                 const std::function<void(const Entry&, std::uint64_t)>& visit);

}  // namespace clpix::cache
