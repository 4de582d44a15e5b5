#include "os/attach.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "os/stored_files.h"
#include "os/system.h"

namespace carafe::os {
namespace {

constexpr Name kDataFolder = "hsperfdata_";

bool is_permitted(uid_t user) { return user == geteuid() || user == 0; }
bool is_running(Name process) { return is_folder(concat("/proc/", process)); }

std::string socket_path() { return concat(temporary_folder(), "/.java_pid", process_id()); }

/// Version 1 of the protocol: five texts that each end in a zero, of which the first is that version.
std::optional<std::vector<std::string>> read_words(int connection) {
  constexpr size_t kWords = 5, kLongest = 256 * KB;
  const timeval patience = {10, 0};
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  std::vector<std::string> words(1);
  for (char byte = 0; words.size() <= kWords;) {
    if (TEMP_FAILURE_RETRY(read(connection, &byte, 1)) != 1 || words.back().size() > kLongest) return {};
    byte == 0 ? void(words.emplace_back()) : words.back().push_back(byte);
    if (words.size() == 2 && words[0] != "1") return {};
  }
  return std::vector(words.begin() + 1, words.end() - 1);
}

}  // namespace

bool is_attach_wanted() {
  for (const char* folder : {".", temporary_folder()}) {
    struct stat status {};
    if (stat(concat(folder, "/.attach_pid", process_id()).c_str(), &status) == 0 && is_permitted(status.st_uid))
      return true;
  }
  return false;
}

std::optional<intptr_t> listen_for_tools() {
  static bool has_listened = false;
  // Something that cleans the folder may have removed the socket.
  if (has_listened && access(socket_path().c_str(), F_OK) == 0) return {};
  if (!std::exchange(has_listened, true)) std::atexit([] { unlink(socket_path().c_str()); });
  // It gets its name only once it is private.
  std::string draft = socket_path() + ".tmp";
  sockaddr_un address = {AF_UNIX, {}};
  draft.copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(draft.c_str());
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
      chmod(draft.c_str(), S_IRUSR | S_IWUSR) == 0 && chown(draft.c_str(), geteuid(), getegid()) == 0 &&
      listen(listener, SOMAXCONN) == 0 && rename(draft.c_str(), socket_path().c_str()) == 0)
    return listener;
  close(listener);
  unlink(draft.c_str());
  return {};
}

std::optional<ToolRequest> next_request(intptr_t listener) {
  while (true) {
    int connection = accept4(static_cast<int>(listener), nullptr, nullptr, SOCK_CLOEXEC);
    if (connection < 0 && (errno == EINTR || errno == ECONNABORTED)) continue;
    if (connection < 0) {
      close(static_cast<int>(listener));
      unlink(socket_path().c_str());
      return {};
    }
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && is_permitted(peer.uid)) {
      if (auto words = read_words(connection)) return ToolRequest{std::move(*words), connection, {}};
    }
    close(connection);
  }
}

void answer(const ToolRequest& request, std::string_view text) {
  auto connection = static_cast<int>(request.connection);
  for (ssize_t sent = 0; sent >= 0 && !text.empty(); text.remove_prefix(std::max<ssize_t>(sent, 0)))
    sent = TEMP_FAILURE_RETRY(send(connection, text.data(), text.size(), MSG_NOSIGNAL));
  close(connection);
}

void publish_process_data(std::span<const u8> data) {
  passwd entry{}, *user = nullptr;
  char texts[4 * KB];
  if (getpwuid_r(geteuid(), &entry, texts, sizeof texts, &user) != 0 || user == nullptr) return;
  std::string folder = concat(temporary_folder(), '/', kDataFolder, user->pw_name);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      !is_trustworthy_folder(folder))
    return;
  // A process keeps its file locked, which also protects one in a container that shares the folder.
  std::string own = concat(process_id());
  for (const std::string& name : names_in(folder)) {
    bool is_left_over = name.find_first_not_of("0123456789") == Name::npos && (name == own || !is_running(name));
    if (is_left_over && File::open(concat(folder, '/', name), File::Mode::Update))
      remove_file(concat(folder, '/', name));
  }
  static const auto& path = *new std::string(concat(folder, '/', own));
  std::FILE* file = create_private_file(path);
  if (file == nullptr) return;
  std::atexit([] { unlink(path.c_str()); });
  flock(fileno(file), LOCK_EX | LOCK_NB);
  std::fwrite(data.data(), 1, data.size(), file);
  std::fflush(file);
}

std::optional<std::vector<u8>> read_process_data(i64 process) {
  for (const std::string& name :
       is_running(concat(process)) ? names_in(temporary_folder()) : std::vector<std::string>()) {
    if (!name.starts_with(kDataFolder)) continue;
    std::optional<File> file = File::open(concat(temporary_folder(), '/', name, '/', process), File::Mode::Read);
    std::vector<u8> data(file && file->status().size <= 16 * MB ? file->status().size : 0);
    if (!data.empty() && file->read_at(0, data)) return data;
  }
  return {};
}

std::FILE* create_private_file(const std::string& path) {
  int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  return file >= 0 ? fdopen(file, "wb") : nullptr;
}

}  // namespace carafe::os
