#include "launcher/common/jar.h"

#include <Poco/String.h>
#include <zip.h>

#include <memory>
#include <optional>
#include <string_view>

namespace carafe::launcher {
namespace {

/// A manifest or an image beyond this is read no further.
constexpr size_t kMaxEntrySize = size_t{16} << 20;

std::optional<std::string> read_entry(zip_t* archive, const std::string& name, zip_flags_t flags) {
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive, name.c_str(), flags), zip_fclose);
  if (!file) return {};
  std::string content;
  char buffer[8192];
  while (content.size() < kMaxEntrySize) {
    zip_int64_t count = zip_fread(file.get(), buffer, sizeof buffer);
    if (count < 0) return {};
    if (count == 0) break;
    content.append(buffer, count);
  }
  return content;
}

/// Reads the main section, as the JAR File Specification has it.
void read_manifest(std::string_view text, JarInfo& info) {
  std::string other;
  std::string* value = nullptr;
  for (int number = 1; !text.empty(); number++) {
    size_t end = text.find_first_of("\r\n");
    if (end == 0) return;
    if (end == std::string_view::npos) {
      if (info.main_class.empty())
        info.manifest_fault = "the last line of its manifest does not count without a line end";
      return;
    }
    std::string_view line = text.substr(0, end);
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));

    size_t colon = line.find(": ");
    if (line.starts_with(' ') && value) {
      value->append(line.substr(1));
    } else if (colon == std::string_view::npos) {
      info.manifest_fault = "line " + std::to_string(number) + " of its manifest is not of the form \"Name: value\"";
      return;
    } else {
      std::string name = Poco::toLower(std::string(line.substr(0, colon)));
      value = name == "main-class" ? &info.main_class : name == "splashscreen-image" ? &info.splash_name : &other;
      *value = line.substr(colon + 2);
    }
  }
}

}  // namespace

JarInfo inspect_jar(const std::string& path) {
  JarInfo info;
  int code = 0;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (!archive) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    info.archive_fault = code == ZIP_ER_NOZIP       ? "it is not a zip archive, or its end is missing or damaged"
                         : code == ZIP_ER_OPNOTSUPP ? "it is a folder or a device, not a file"
                                                    : zip_error_strerror(&error);
    zip_error_fini(&error);
  } else if (auto manifest = read_entry(archive.get(), "META-INF/MANIFEST.MF", ZIP_FL_NOCASE)) {
    read_manifest(*manifest, info);
    if (!info.splash_name.empty()) info.splash_image = read_entry(archive.get(), info.splash_name, 0).value_or("");
  } else {
    info.manifest_fault = "it has no readable META-INF/MANIFEST.MF";
  }
  return info;
}

}  // namespace carafe::launcher
