#include "launcher/common/arguments.h"

#include <Poco/Environment.h>
#include <Poco/Exception.h>
#include <Poco/File.h>
#include <Poco/FileStream.h>
#include <Poco/StreamCopier.h>

#include <algorithm>
#include <string_view>

#include "launcher/common/failure.h"
#include "launcher/common/platform.h"

namespace carafe::launcher {
namespace {

constexpr std::string_view kBlanks = " \t\f\r\n";
constexpr std::string_view kLineEnds = "\r\n";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_one_of(std::string_view set, char c) { return set.find(c) != std::string_view::npos; }
void skip_to(std::string_view& text, size_t position) { text.remove_prefix(std::min(position, text.size())); }
void skip_blanks(std::string_view& text) { skip_to(text, text.find_first_not_of(kBlanks)); }

/// Splits at blanks outside of quotes. `read_quoted` takes what follows an opening quote, up to and with its end.
template <class ReadQuoted>
Words split(std::string_view text, bool has_comments, ReadQuoted read_quoted) {
  Words words;
  bool in_word = false;
  while (!text.empty()) {
    char c = text.front();
    text.remove_prefix(1);
    bool comment = has_comments && c == '#';
    if (comment) skip_to(text, text.find_first_of(kLineEnds));
    if (comment || is_one_of(kBlanks, c)) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '"' || c == '\'') {
      read_quoted(text, c, words.back());
    } else {
      words.back() += c;
    }
  }
  return words;
}

Words split_variable(std::string_view value, const std::string& source) {
  return split(value, false, [&](std::string_view& text, char quote, std::string& word) {
    size_t end = text.find(quote);
    if (end == std::string_view::npos) throw Failure("Unmatched quote in " + source);
    word += text.substr(0, end);
    text.remove_prefix(end + 1);
  });
}

/// In a file, quotes also end with their line, unless a backslash continues it, and know escapes.
void read_quoted_in_file(std::string_view& text, char quote, std::string& word) {
  while (!text.empty() && !is_one_of(kLineEnds, text.front())) {
    char c = text.front();
    text.remove_prefix(1);
    if (c == quote) return;
    if (c != '\\' || text.empty()) {
      word += c;
    } else if (is_one_of(kLineEnds, text.front())) {
      skip_blanks(text);
    } else {
      size_t escape = std::string_view("nrtf").find(text.front());
      word += escape == std::string_view::npos ? text.front() : "\n\r\t\f"[escape];
      text.remove_prefix(1);
    }
  }
}

Words read_file(const std::string& path) {
  std::string text;
  try {
    if (Poco::File(path).isDirectory()) throw Poco::OpenFileException(path);
    Poco::FileInputStream file(path);
    Poco::StreamCopier::copyToString(file, text);
  } catch (const Poco::Exception&) {
    throw Failure("could not open `" + path + "'");
  }
  text = from_file_encoding(text);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return split(text, true, read_quoted_in_file);
}

}  // namespace

Arguments::Arguments(const Words& command_line) { put_in_front(command_line, false, false); }

void Arguments::read_environment() {
  if (!Poco::Environment::has(kOptionsVariable)) return;
  std::string value = Poco::Environment::get(kOptionsVariable);
  report(std::string("NOTE: Picked up ") + kOptionsVariable + ": " + value);
  put_in_front(split_variable(value, std::string("environment variable ") + kOptionsVariable), true, false);
}

const Arguments::Word* Arguments::peek() {
  while (expanding_ && !words_.empty() && !words_.front().expanded) {
    Word word = std::move(words_.front());
    words_.pop_front();
    Words texts = {word.text};
    if (word.text.starts_with("@@")) {
      texts[0].erase(0, 1);
    } else if (word.text.starts_with('@') && word.text.size() > 1) {
      texts = read_file(word.text.substr(1));
    } else if (word.text.starts_with("--source ")) {  // A #! line passes all of its options as one word.
      texts = split_variable(word.text, word.text);
    }
    put_in_front(texts, word.from_environment, true);
  }
  return words_.empty() ? nullptr : &words_.front();
}

Arguments::Word Arguments::take() {
  Word word = *peek();
  words_.pop_front();
  return word;
}

Words Arguments::rest() const {
  Words texts;
  texts.reserve(words_.size());
  for (const Word& word : words_) texts.push_back(word.text);
  return texts;
}

void Arguments::put_in_front(const Words& texts, bool from_environment, bool expanded) {
  for (auto text = texts.rbegin(); text != texts.rend(); ++text) words_.push_front({*text, from_environment, expanded});
}

}  // namespace carafe::launcher
