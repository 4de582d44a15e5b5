#include "jdk-lib/jar_file.h"

#include <zip.h>

#include "os/system.h"

namespace carafe::jdk {

JarFile::JarFile(const std::string& path)
    : archive_(os::is_folder(path) ? nullptr : zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {}

std::vector<Name> JarFile::names() const {
  std::vector<Name> all;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); i++)
    all.emplace_back(zip_get_name(archive_.get(), i, ZIP_FL_ENC_RAW));
  return all;
}

std::optional<std::vector<u8>> JarFile::read(const std::string& name) const {
  zip_stat_t status;
  if (!is_open() || zip_stat(archive_.get(), name.c_str(), ZIP_FL_ENC_RAW, &status) != 0 || status.size > INT32_MAX)
    return std::nullopt;
  zip_file_t* entry = zip_fopen_index(archive_.get(), status.index, 0);
  if (entry == nullptr) return std::nullopt;
  std::vector<u8> bytes(status.size);
  bool is_whole = zip_fread(entry, bytes.data(), bytes.size()) == std::ssize(bytes);
  zip_fclose(entry);
  return is_whole ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace carafe::jdk
