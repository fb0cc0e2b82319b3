#include "entry.hpp"

#include "format.hpp"

namespace clpix::cache {
namespace {

constexpr Envelope entry_envelope{"CLPIXENT", 1, "a clpix cache entry"};
constexpr Envelope bundle_envelope{"CLPIXBUN", 1, "a clpix bundle"};

// A release that knows no objects passes this to the driver, which refuses it.
constexpr std::string_view object_magic = "CLPIXOBJ";

// Comparing two keys takes quadratic time.
constexpr std::uint64_t max_key_fields = 256;

Entry read_head(Reader& reader) {
  Entry entry;
  entry.name = reader.string();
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

std::string encode_object(const StoredObject& object) {
  std::string content{object_magic};
  put_number(content, object.links);
  return content += object.binary;
}

std::optional<StoredObject> decode_object(std::string_view content) {
  constexpr std::size_t head_bytes = object_magic.size() + number_bytes;
  if (content.size() < head_bytes) return std::nullopt;
  Reader reader{content};
  if (reader.bytes(object_magic.size()) != object_magic) return std::nullopt;
  return StoredObject{content.substr(head_bytes), reader.number()};
}

std::string file_name(const Key& key) {
  return digest(key) += is_settings(key) ? settings_extension : program_extension;
}

std::string encode_entry(const Entry& entry) {
  std::string body;
  put_string(body, entry.name);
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

bool is_entry_of_other_version(std::string_view file) {
  return entry_envelope.holds_other_version(file);
}

Entry peek_entry(std::string_view start) {
  Reader reader = entry_envelope.peek(start);
  return read_head(reader);
}

void peek_bundle(std::string_view start) {
  bundle_envelope.peek(start);
}

std::string encode_bundle(const std::vector<Entry>& entries) {
  std::string body;
  put_number(body, entries.size());
  for (const Entry& entry : entries) put_string(body, encode_entry(entry));
  return bundle_envelope.seal(body);
}

std::vector<Entry> decode_bundle(std::string_view file) {
  Reader reader = bundle_envelope.open(file);
  std::vector<Entry> entries;
  for (std::uint64_t left = reader.number(); left > 0; --left) {
    entries.push_back(decode_entry(reader.string()));
  }
  reader.expect_end();
  return entries;
}

}  // namespace clpix::cache
