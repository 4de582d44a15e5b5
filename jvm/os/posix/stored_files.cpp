#include "os/stored_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>

// The linker's name for the start of this library.
extern "C" const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));  // NOLINT(bugprone-reserved-identifier)

namespace carafe::os {
namespace {

i64 nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

FileStatus convert(const struct stat& status) {
  return {status.st_dev,
          status.st_ino,
          static_cast<u64>(status.st_size),
          nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim),
          S_ISDIR(status.st_mode) ? 1U : 0U};
}

bool only_we_can_write(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0) return {};
  return convert(status);
}

std::optional<File> File::open(const std::string& path, Mode mode) {
  // A pipe in the file's place must not block us.
  int flags = O_CLOEXEC | O_NONBLOCK | (mode == Mode::Update ? O_RDWR | O_CREAT | O_NOFOLLOW : O_RDONLY);
  // Readable by all, so that root can fill a cache for others; the folder is what keeps a user's own private.
  File file(::open(path.c_str(), flags, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH));
  // A process started with a standard stream closed must not find this file in its place.
  if (file.handle_ >= 0 && file.handle_ <= STDERR_FILENO)
    file = File(fcntl(file.handle_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (file.handle_ < 0 || (mode == Mode::Update && flock(file.handle_, LOCK_EX | LOCK_NB) != 0)) return {};
  return file;
}

File::File(File&& other) noexcept : handle_(std::exchange(other.handle_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(handle_, other.handle_);
  return *this;
}

File::~File() {
  if (handle_ >= 0) close(handle_);
}

FileStatus File::status() const {
  struct stat status = {};
  fstat(handle_, &status);
  return convert(status);
}

bool File::is_trustworthy() const {
  struct stat status;
  return fstat(handle_, &status) == 0 && S_ISREG(status.st_mode) && only_we_can_write(status);
}

std::span<const u8> File::map() const {
  size_t size = status().size;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, handle_, 0);
  if (start == MAP_FAILED) return {};
  return {static_cast<const u8*>(start), size};
}

void File::unmap(std::span<const u8> mapping) { munmap(const_cast<u8*>(mapping.data()), mapping.size()); }

bool File::read_at(u64 offset, std::span<u8> bytes) const {
  return pread(handle_, bytes.data(), bytes.size(), offset) == static_cast<ssize_t>(bytes.size());
}

bool File::write_at(u64 offset, std::span<const u8> bytes) const {
  return pwrite(handle_, bytes.data(), bytes.size(), offset) == static_cast<ssize_t>(bytes.size());
}

void File::touch() const { futimens(handle_, nullptr); }

std::string user_cache_folder() {
  // The XDG Base Directory Specification, which has a relative path ignored.
  const char* own = std::getenv("XDG_CACHE_HOME");
  if (own != nullptr && own[0] == '/') return own;
  const char* home = std::getenv("HOME");
  return home != nullptr && home[0] == '/' ? std::string(home) + "/.cache" : "";
}

void make_private_folder(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), S_IRWXU);
  }
}

bool is_trustworthy_folder(const std::string& path) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && only_we_can_write(status);
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  if (DIR* listing = opendir(folder.c_str())) {
    while (const dirent* entry = readdir(listing)) names.emplace_back(entry->d_name);
    closedir(listing);
  }
  return names;
}

void remove_file(const std::string& path) { unlink(path.c_str()); }

bool replace_file(const std::string& from, const std::string& to) { return std::rename(from.c_str(), to.c_str()) == 0; }

std::string build_identity() {
  Address base = address_of(&__ehdr_start);
  std::string notes;
  for (const ElfW(Phdr) & segment :
       std::span(pointer_at<const ElfW(Phdr)>(base + __ehdr_start.e_phoff), __ehdr_start.e_phnum)) {
    // One of them is the linker's hash of the whole file.
    if (segment.p_type == PT_NOTE) notes.append(pointer_at<const char>(base + segment.p_vaddr), segment.p_memsz);
  }
  return notes;
}

}  // namespace carafe::os
