// The installer's changes to settings that other programs share, and their undoing. NSIS cannot make them safely: it
// cuts a long PATH short, and forgets a value's type.
//
//   register (add | remove) (jar | path | java-home) HOME
//
// A change that has been made is not made again, so an upgrade leaves alone what the user has set since.
#include <windows.h>

#include <shlobj.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

namespace {

using Text = std::wstring;

/// Holds a key for each change that is made, with what it replaced.
const Text kChanges = LR"(Software\Carafe\Changes\)";
const Text kEnvironment = LR"(SYSTEM\CurrentControlSet\Control\Session Manager\Environment)";
const Text kExtension = LR"(Software\Classes\.jar)";
const Text kOpenWith = kExtension + LR"(\OpenWithProgids)";
const Text kFileType = L"Carafe.jar";
const Text kFileTypeKey = LR"(Software\Classes\)" + kFileType;

struct Value {
  Text text;
  DWORD type = REG_SZ;
};

/// False if there is no such key or value. Any other error ends the program.
bool found(LSTATUS status) {
  if (status != ERROR_SUCCESS && status != ERROR_FILE_NOT_FOUND) {
    std::fprintf(stderr, "Cannot change the registry: error %ld\n", status);
    std::exit(EXIT_FAILURE);
  }
  return status == ERROR_SUCCESS;
}

std::optional<Value> get(const Text& key, const Text& name) {
  constexpr DWORD kFlags = RRF_RT_REG_SZ | RRF_RT_REG_EXPAND_SZ | RRF_NOEXPAND;
  Value value;
  DWORD size = 0;
  if (!found(RegGetValueW(HKEY_LOCAL_MACHINE, key.c_str(), name.c_str(), kFlags, nullptr, nullptr, &size))) return {};
  value.text.resize(size / sizeof(wchar_t) + 1);
  found(RegGetValueW(HKEY_LOCAL_MACHINE, key.c_str(), name.c_str(), kFlags, &value.type, value.text.data(), &size));
  value.text.resize(value.text.find(L'\0'));
  return value;
}

void set(const Text& key, const Text& name, const std::optional<Value>& value) {
  if (!value) {
    found(RegDeleteKeyValueW(HKEY_LOCAL_MACHINE, key.c_str(), name.c_str()));
    return;
  }
  DWORD size = (value->text.size() + 1) * sizeof(wchar_t);
  found(RegSetKeyValueW(HKEY_LOCAL_MACHINE, key.c_str(), name.c_str(), value->type, value->text.c_str(), size));
}

void delete_if_empty(const Text& key) {
  HKEY opened = nullptr;
  if (!found(RegOpenKeyExW(HKEY_LOCAL_MACHINE, key.c_str(), 0, KEY_READ, &opened))) return;
  DWORD keys = 0, values = 0;
  found(RegQueryInfoKeyW(opened, nullptr, nullptr, nullptr, &keys, nullptr, nullptr, &values, nullptr, nullptr, nullptr,
                         nullptr));
  RegCloseKey(opened);
  if (keys + values == 0) found(RegDeleteKeyW(HKEY_LOCAL_MACHINE, key.c_str()));
}

struct Change {
  bool adding;
  Text record;
  Text home;

  /// When removing, puts back the earlier value, unless ours has been replaced in turn.
  void replace(const Text& key, const Text& name, const Text& ours) const {
    std::optional<Value> current = get(key, name);
    if (adding) {
      set(record, L"Replaced", current);
      set(key, name, Value{ours});
    } else if (current && current->text == ours) {
      set(key, name, get(record, L"Replaced"));
    }
  }

  void jar() const {
    replace(kExtension, L"", kFileType);
    if (adding) {
      Text javaw = L'"' + home + LR"(\bin\javaw.exe")";
      set(kFileTypeKey, L"", Value{L"Java program"});
      set(kFileTypeKey + LR"(\DefaultIcon)", L"", Value{javaw + L",0"});
      set(kFileTypeKey + LR"(\shell\open\command)", L"", Value{javaw + LR"( -jar "%1" %*)"});
      set(kOpenWith, kFileType, Value{});
    } else {
      found(RegDeleteTreeW(HKEY_LOCAL_MACHINE, kFileTypeKey.c_str()));
      set(kOpenWith, kFileType, {});
      delete_if_empty(kOpenWith);
      delete_if_empty(kExtension);
    }
    SHChangeNotify(SHCNE_ASSOCCHANGED, SHCNF_IDLIST, nullptr, nullptr);
  }

  void path() const {
    Value path = get(kEnvironment, L"Path").value_or(Value{L"", REG_EXPAND_SZ});
    Text entry = home + LR"(\bin;)";
    if (adding) {
      path.text.insert(0, entry);
    } else {
      Text padded = L';' + path.text + L';';
      size_t position = padded.find(L';' + entry);
      if (position == Text::npos) return;
      padded.erase(position, entry.size());
      path.text = padded.substr(1, std::max<size_t>(padded.size(), 2) - 2);
    }
    set(kEnvironment, L"Path", path);
  }
};

}  // namespace

int wmain(int count, wchar_t** words) {
  if (count != 4) return EXIT_FAILURE;
  Text setting = words[2];
  Change change = {Text(words[1]) == L"add", kChanges + setting, words[3]};
  if (get(change.record, L"Made").has_value() == change.adding) return EXIT_SUCCESS;

  if (setting == L"jar") {
    change.jar();
  } else if (setting == L"path") {
    change.path();
  } else if (setting == L"java-home") {
    change.replace(kEnvironment, L"JAVA_HOME", change.home);
  } else {
    return EXIT_FAILURE;
  }
  if (change.adding) {
    set(change.record, L"Made", Value{L"1"});
  } else {
    found(RegDeleteKeyW(HKEY_LOCAL_MACHINE, change.record.c_str()));
  }
  return EXIT_SUCCESS;
}
