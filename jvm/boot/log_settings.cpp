#include "boot/log_settings.h"

#include <algorithm>
#include <cctype>
#include <string>

namespace carafe {
namespace {

constexpr Name kLevels[] = {"off", "trace", "debug", "info", "warning", "error"};
constexpr Name kDecorators[] = {"time",         "t",  "utctime",   "utc", "uptime",      "u",  "timemillis", "tm",
                                "uptimemillis", "um", "timenanos", "tn",  "uptimenanos", "un", "hostname",   "hn",
                                "pid",          "p",  "tid",       "ti",  "level",       "l",  "tags",       "tg",
                                "none"};

/// Removes and gives what comes before the first separator.
Name take_part(Name& text, char separator) {
  Name part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

bool all_parts(Name text, char separator, bool (*is_right)(Name)) {
  if (text.ends_with(separator)) return false;
  while (!text.empty()) {
    if (!is_right(take_part(text, separator))) return false;
  }
  return true;
}

bool is_tag(Name text) {
  return !text.empty() && std::ranges::all_of(text, [](u8 c) { return std::isalnum(c) != 0; });
}

bool is_decorator(Name text) { return std::ranges::count(kDecorators, text) != 0; }

bool is_selection(Name text) {
  bool has_level = text.find('=') != Name::npos;
  Name tags = take_part(text, '=');
  if (tags.ends_with('*')) tags.remove_suffix(1);
  return all_parts(tags, '+', is_tag) && (!has_level || std::ranges::count(kLevels, text) != 0);
}

}  // namespace

bool is_log_setting(Name setting) {
  std::string lower(setting);
  std::ranges::transform(lower, lower.begin(), [](u8 c) { return std::tolower(c); });
  Name rest = lower, selections = take_part(rest, ':'), output = take_part(rest, ':');
  // A file's name may hold the separator, in quotes or after a drive's letter.
  bool may_go_on = output.find('"') != Name::npos || rest.starts_with('\\') || rest.starts_with('/');
  return all_parts(selections, ',', is_selection) && (may_go_on || all_parts(take_part(rest, ':'), ',', is_decorator));
}

}  // namespace carafe
