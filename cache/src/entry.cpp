#include "entry.hpp"

#include <numeric>

namespace clpix::cache {
namespace {

constexpr Envelope entry_envelope{"CLPIXENT", 1, "a clpix cache entry"};
constexpr Envelope bundle_envelope{"CLPIXBUN", 1, "a clpix bundle"};

// Comparing two keys takes quadratic time.
constexpr std::uint64_t max_key_fields = 256;

Entry read_head(Reader& reader) {
  Entry entry;
  const std::string_view label = reader.string();
  entry.name = label.substr(0, label.find('\0'));
  if (entry.name.size() < label.size()) entry.build_options = label.substr(entry.name.size() + 1);
  const std::uint64_t count = reader.number();
  if (count > max_key_fields) throw Error{ErrorKind::io, "its key has too many fields"};
  entry.key.resize(count);
  for (Field& field : entry.key) {
    field.label = reader.string();
    field.value = reader.string();
  }
  return entry;
}

}  // namespace

std::string file_name(const Key& key) {
  return digest(key) += is_settings(key) ? settings_extension : program_extension;
}

std::string encode_entry(const Entry& entry) {
  std::string body;
  std::string label = entry.name.substr(0, entry.name.find('\0'));
  if (entry.build_options) label += '\0' + *entry.build_options;
  put_string(body, label);
  put_fields(body, entry.key);
  put_string(body, entry.content);
  put_string(body, entry.machine_code);
  put_number(body, entry.complete ? 1 : 0);
  return entry_envelope.seal(body);
}

Entry decode_entry(std::string_view file) {
  Reader reader = entry_envelope.open(file);
  Entry entry = read_head(reader);
  entry.content = reader.string();
  entry.machine_code = reader.string();
  entry.complete = reader.number() != 0;
  reader.expect_end();
  return entry;
}

bool starts_a_bundle(std::string_view start) {
  return start.substr(0, bundle_envelope.magic.size()) == bundle_envelope.magic;
}

bool is_entry_of_other_version(std::string_view file) {
  return entry_envelope.holds_other_version(file);
}

Entry peek_entry(std::string_view start) {
  Reader reader = entry_envelope.peek(start);
  return read_head(reader);
}

void write_bundle(const std::vector<std::uint64_t>& sizes,
                  const std::function<std::string(std::size_t)>& entry_file,
                  const std::function<void(std::string_view)>& write) {
  Hasher hasher;
  const auto put = [&](std::string_view bytes) {
    hasher.add(bytes);
    write(bytes);
  };
  const std::uint64_t numbers = number_bytes * (1 + sizes.size());
  std::string head = bundle_envelope.head(std::accumulate(sizes.begin(), sizes.end(), numbers));
  put_number(head, sizes.size());
  put(head);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    std::string length;
    put_number(length, sizes[i]);
    put(length);
    put(entry_file(i));
  }
  write(hasher.result());
}

void read_bundle(const Source& source,
                 const std::function<void(const Entry&, std::uint64_t)>& visit) {
  StreamReader reader{bundle_envelope, source};
  for (std::uint64_t left = reader.number(); left > 0; --left) {
    const std::string file = reader.string(largest_entry);
    visit(decode_entry(file), file.size());
  }
  reader.expect_end();
}

}  // namespace clpix::cache
