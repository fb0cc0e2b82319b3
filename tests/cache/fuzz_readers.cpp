// A libFuzzer target for the entry and bundle readers. A fuzzer cannot guess a checksum, so each
// input is tried as it is and also inside sound envelopes.
#include <cstdlib>

#include "bundles.hpp"
#include "entry.hpp"
#include "format.hpp"

namespace {

using namespace clpix::cache;
using clpix::test::entries_in;

void require(bool condition) {
  if (!condition) std::abort();
}

/// Does what import and list do with an entry that was accepted.
void use(const Entry& entry) {
  const std::string bytes = encode_entry(entry);
  require(encode_entry(decode_entry(bytes)) == bytes);
  require(peek_entry(bytes).key == entry.key);
  require(file_name(entry.key).find_first_not_of("0123456789abcdef") == 32);
  const std::string shown = printable(entry.name) + misfit(entry.key, {{{"driver", "1"}}});
  require(printable(shown) == shown);
}

template <class Action>
void unless_refused(const Action& action) {
  try {
    action();
  } catch (const clpix::Error& error) {
    require(error.kind() == clpix::ErrorKind::io);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  constexpr Envelope entry_envelope{"CLPIXENT", 1, ""};
  constexpr Envelope bundle_envelope{"CLPIXBUN", 1, ""};
  const std::string_view input{data, size};
  const std::string entry = entry_envelope.seal(input);
  std::string list;
  put_number(list, 1);
  put_string(list, entry);

  std::vector<Entry> accepted;
  unless_refused([&] { peek_entry(input); });
  unless_refused([&] { accepted = entries_in(input); });
  unless_refused([&] { accepted = entries_in(bundle_envelope.seal(input)); });
  unless_refused([&] { accepted = entries_in(bundle_envelope.seal(list)); });
  unless_refused([&] { accepted.push_back(decode_entry(input)); });
  for (const Entry& each : accepted) use(each);
  return 0;
}
