#include "os/stored_files.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "os/windows/support.h"
// These need windows.h.
#include <aclapi.h>
#include <sddl.h>

namespace carafe::os {
namespace {

constexpr intptr_t kClosed = -1;
constexpr ACCESS_MASK kWriteRights = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | DELETE | WRITE_DAC |
                                     WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;

HANDLE native(intptr_t handle) { return pointer_at<void>(handle); }

/// A file or a folder, opened only to be asked about.
class Inspected : Pinned {
 public:
  Inspected(const std::string& path, DWORD access)
      : handle(CreateFileW(widen(path).c_str(), access, kShareAll, nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS,
                           nullptr)) {}
  ~Inspected() {
    if (handle != INVALID_HANDLE_VALUE) CloseHandle(handle);
  }

  const HANDLE handle;
};

std::optional<FileStatus> status_through(HANDLE handle) {
  BY_HANDLE_FILE_INFORMATION file;
  FILE_BASIC_INFO times;
  if (handle == INVALID_HANDLE_VALUE || GetFileInformationByHandle(handle, &file) == 0 ||
      GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times) == 0) {
    return {};
  }
  // FAT keeps no time of change.
  i64 changed = std::max(times.ChangeTime.QuadPart, times.CreationTime.QuadPart);
  return FileStatus{file.dwVolumeSerialNumber,
                    u64{file.nFileIndexHigh} << 32 | file.nFileIndexLow,
                    u64{file.nFileSizeHigh} << 32 | file.nFileSizeLow,
                    nanoseconds_since_1970(times.LastWriteTime.QuadPart),
                    nanoseconds_since_1970(changed),
                    (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? 1U : 0U};
}

/// Null if it cannot be told.
PSID current_user() {
  struct User {
    TOKEN_USER token;
    u8 identifier[SECURITY_MAX_SID_SIZE];
  };
  static User user;
  static PSID identifier = [] {
    HANDLE token = nullptr;
    DWORD size = 0;
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0) return PSID{};
    bool known = GetTokenInformation(token, TokenUser, &user, sizeof user, &size) != 0;
    CloseHandle(token);
    return known ? user.token.User.Sid : nullptr;
  }();
  return identifier;
}

bool is_trusted(PSID who) {
  return who != nullptr &&
         ((current_user() != nullptr && EqualSid(who, current_user()) != 0) ||
          IsWellKnownSid(who, WinLocalSystemSid) != 0 || IsWellKnownSid(who, WinBuiltinAdministratorsSid) != 0);
}

bool only_we_can_write(HANDLE handle) {
  PSID owner = nullptr;
  ACL* rules = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (GetSecurityInfo(handle, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, nullptr,
                      &rules, nullptr, &descriptor) != ERROR_SUCCESS) {
    return false;
  }
  bool safe = is_trusted(owner) && rules != nullptr;  // Without a list, everyone has every right.
  for (DWORD index = 0; safe && index < rules->AceCount; index++) {
    ACCESS_ALLOWED_ACE* rule = nullptr;
    safe = GetAce(rules, index, reinterpret_cast<void**>(&rule)) != 0;
    if (!safe || rule->Header.AceType == ACCESS_DENIED_ACE_TYPE || (rule->Header.AceFlags & INHERIT_ONLY_ACE) != 0)
      continue;
    safe = (rule->Mask & kWriteRights) == 0 ||
           (rule->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && is_trusted(&rule->SidStart));
  }
  LocalFree(descriptor);
  return safe;
}

OVERLAPPED position_at(u64 offset) {
  OVERLAPPED position = {};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = offset >> 32;
  return position;
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
  return status_through(Inspected(path, FILE_READ_ATTRIBUTES).handle);
}

std::optional<File> File::open(const std::string& path, Mode mode) {
  std::wstring name = widen(path);
  HANDLE handle = mode == Mode::Read
                      ? CreateFileW(name.c_str(), GENERIC_READ, kShareAll, nullptr, OPEN_EXISTING, 0, nullptr)
                      : CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, kShareAll & ~FILE_SHARE_WRITE, nullptr,
                                    OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT, nullptr);
  if (handle == INVALID_HANDLE_VALUE) return {};
  return File(static_cast<intptr_t>(address_of(handle)));
}

File::File(File&& other) noexcept : handle_(std::exchange(other.handle_, kClosed)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(handle_, other.handle_);
  return *this;
}

File::~File() {
  if (handle_ != kClosed) CloseHandle(native(handle_));
}

FileStatus File::status() const { return status_through(native(handle_)).value_or(FileStatus{}); }

bool File::is_trustworthy() const {
  return GetFileType(native(handle_)) == FILE_TYPE_DISK && only_we_can_write(native(handle_));
}

std::span<const u8> File::map() const {
  size_t size = status().size;
  HANDLE section = CreateFileMappingW(native(handle_), nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (section == nullptr) return {};
  void* start = MapViewOfFile(section, FILE_MAP_READ, 0, 0, size);
  CloseHandle(section);
  if (start == nullptr) return {};
  return {static_cast<const u8*>(start), size};
}

void File::unmap(std::span<const u8> mapping) { UnmapViewOfFile(mapping.data()); }

bool File::read_at(u64 offset, std::span<u8> bytes) const {
  OVERLAPPED position = position_at(offset);
  DWORD count = 0;
  return ReadFile(native(handle_), bytes.data(), bytes.size(), &count, &position) != 0 && count == bytes.size();
}

bool File::write_at(u64 offset, std::span<const u8> bytes) const {
  OVERLAPPED position = position_at(offset);
  DWORD count = 0;
  return WriteFile(native(handle_), bytes.data(), bytes.size(), &count, &position) != 0 && count == bytes.size();
}

void File::touch() const {
  HANDLE writable = ReOpenFile(native(handle_), FILE_WRITE_ATTRIBUTES, kShareAll, 0);
  if (writable == INVALID_HANDLE_VALUE) return;
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  SetFileTime(writable, nullptr, nullptr, &now);
  CloseHandle(writable);
}

std::string user_cache_folder() { return environment_variable(L"LOCALAPPDATA"); }

void make_private_folder(const std::string& path) {
  wchar_t* user = nullptr;
  if (current_user() == nullptr || ConvertSidToStringSidW(current_user(), &user) == 0) return;
  // Nothing from the parent; all rights, also to what it holds, for the user, the system and the administrators.
  std::wstring rules = L"D:P(A;OICI;FA;;;" + std::wstring(user) + L")(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)";
  LocalFree(user);
  SECURITY_ATTRIBUTES security = {sizeof security, nullptr, FALSE};
  if (ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1,
                                                           &security.lpSecurityDescriptor, nullptr) == 0) {
    return;
  }
  std::wstring name = widen(path);
  for (size_t end = 0; end != std::wstring::npos;) {
    end = name.find_first_of(L"/\\", end + 1);
    CreateDirectoryW(name.substr(0, end).c_str(), &security);
  }
  LocalFree(security.lpSecurityDescriptor);
}

bool is_trustworthy_folder(const std::string& path) {
  Inspected folder(path, READ_CONTROL | FILE_READ_ATTRIBUTES);
  std::optional<FileStatus> status = status_through(folder.handle);
  return status && status->is_folder != 0 && only_we_can_write(folder.handle);
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  WIN32_FIND_DATAW entry;
  HANDLE listing = FindFirstFileW(widen(folder + "\\*").c_str(), &entry);
  if (listing == INVALID_HANDLE_VALUE) return names;
  do {
    names.push_back(narrow(entry.cFileName));
  } while (FindNextFileW(listing, &entry) != 0);
  FindClose(listing);
  return names;
}

// A file that some process has mapped cannot be deleted, but it can make way. It keeps its suffix, for a later try.
void remove_file(const std::string& path) {
  std::wstring name = widen(path), aside = name;
  if (DeleteFileW(name.c_str()) != 0) return;
  aside.replace(aside.find_last_of(L"/\\") + 1, 0, std::to_wstring(GetTickCount64() % 100'000) + L'-');
  MoveFileW(name.c_str(), aside.c_str());
}

bool replace_file(const std::string& from, const std::string& to) {
  return MoveFileExW(widen(from).c_str(), widen(to).c_str(), MOVEFILE_REPLACE_EXISTING) != 0;
}

std::string build_identity() {
  Address base = address_of(&__ImageBase);
  const auto& headers = *pointer_at<const IMAGE_NT_HEADERS>(base + __ImageBase.e_lfanew);
  const IMAGE_DATA_DIRECTORY& directory = headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
  CHECK(directory.Size != 0);
  // The linker's --build-id puts its hash of the whole file there.
  const auto& entry = *pointer_at<const IMAGE_DEBUG_DIRECTORY>(base + directory.VirtualAddress);
  return {pointer_at<const char>(base + entry.AddressOfRawData), entry.SizeOfData};
}

}  // namespace carafe::os
