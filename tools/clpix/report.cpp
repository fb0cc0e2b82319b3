#include "report.hpp"

#include <cstdio>

#include "common/json.hpp"
#include "common/printable.hpp"

namespace clpix::tools {

Report::Report(Session& session, std::string input, bool is_list)
    : session_(session), input_(std::move(input)), is_list_(is_list) {}

Report::~Report() = default;

void Report::add(const Files& files, const Result& result, bool is_committed) {
  if (is_committed) committed_.insert(committed_.end(), files.outputs.begin(), files.outputs.end());
  session_.queue();  // It may print a note.
  session_.end_steps();
  const ClearConsole clear;
  if (session_.wants_json()) {
    add_json(files, result);
  } else if (result.text) {
    std::string start = printable(files.input);
    if (has_pages_) start += "[" + std::to_string(files.page) + "]";
    result.text(is_list_ ? start.append(": ").c_str() : "");
  }
  std::fflush(stdout);
}

void Report::add_json(const Files& files, const Result& result) {
  if (!json_) {
    json_ = std::make_unique<JsonStream>();
    if (is_list_) {
      json_->begin_object();
      json_->begin_list("results");
    }
  }
  json_->begin_object();
  if (result.json) result.json(*json_);
  if (is_list_) json_->member("page", files.page);
  add_common_members(files.input, files.outputs);
  json_->end_object();
}

void Report::add_common_members(const std::string& input, const std::vector<std::string>& outputs) {
  const Runtime& runtime = session_.queue().runtime();
  const CacheStatistics cache = runtime.cache().statistics();
  json_->member("input", input);
  json_->member("outputs", outputs);
  json_->member("device", runtime.device().name);
  json_->member("cache", {{"compiled", cache.compiled},
                          {"loaded", cache.loaded},
                          {"driver_cached", cache.driver_cached}});
}

void Report::add_failure(const std::string& input, std::size_t page, const std::string& cause) {
  failures_.push_back({input, page, cause});
}

void Report::end() {
  if (!json_ || !is_list_) return;
  const ClearConsole clear;
  json_->end_list();
  json_->begin_list("failures");
  for (const auto& [input, page, cause] : failures_)
    json_->element({{"input", input}, {"page", page}, {"error", cause}});
  json_->end_list();
  add_common_members(input_, committed_);
  json_->end_object();
  std::fflush(stdout);
}

}  // namespace clpix::tools
