#include "compiler/program/source_files.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MemoryBuffer.h>

#include "util/text.hpp"

namespace indium::compiler {
namespace {

namespace vfs = llvm::vfs;

class RecordingFiles : public vfs::ProxyFileSystem {
 public:
  explicit RecordingFiles(std::vector<IncludeRecord>& records)
      : ProxyFileSystem(vfs::getRealFileSystem()), records_(records) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    if (!is_there(path.str())) return std::errc::no_such_file_or_directory;
    return ProxyFileSystem::status(path);
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    if (!is_there(path.str())) return std::errc::no_such_file_or_directory;
    return ProxyFileSystem::openFileForRead(path);
  }

 private:
  bool is_there(const std::string& path) {
    if (path.starts_with(source_directory)) return false;
    const auto [index, is_new] = indices_.try_emplace(path, records_.size());
    if (is_new) records_.push_back(record_include(path));
    return records_[index->second].found != IncludeRecord::Found::Nothing;
  }

  std::vector<IncludeRecord>& records_;
  llvm::StringMap<size_t> indices_;
};

// A file need not end in a newline, so the next one's mark may be anywhere but in a string.
void append_without_marks(std::string& clean, std::string_view line) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  const size_t first_quote = std::min(line.find('"'), line.size());
  std::string_view code = line.substr(0, first_quote);
  for (size_t at; (at = code.find(mark)) != code.npos; code.remove_prefix(at + mark.size()))
    clean += code.substr(0, at);
  clean.append(code).append(line.substr(first_quote));
}

// A program is often several files laid end to end, each with its byte order mark, or with the NUL
// that ended its string.
std::string without_file_marks(std::string_view text) {
  std::string clean;
  clean.reserve(text.size());
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(std::string_view("\n\0", 2)), text.size());
    append_without_marks(clean, text.substr(0, end));
    if (end < text.size() && text[end] == '\n') clean += '\n';
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return clean;
}

}  // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> make_source_files(const SourceRequest& request,
                                                            std::string_view source_name,
                                                            std::vector<IncludeRecord>& includes) {
  auto given = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  // Of two files with one name, the first is kept.
  auto add = [&](std::string_view name, std::string_view text) {
    const std::string path = util::concat(name.starts_with('/') ? "" : source_directory, name);
    given->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(without_file_marks(text), path));
  };
  add(util::concat(source_mark, source_name), request.text);
  for (const Header& header : request.headers) add(header.name, header.text);

  auto files = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<RecordingFiles>(includes));
  files->pushOverlay(given);
  return files;
}

std::string without_source_directory(std::string_view text) {
  std::string clean;
  for (size_t at; (at = text.find(source_directory)) != text.npos;) {
    clean += text.substr(0, at);
    text.remove_prefix(at + source_directory.size());
    if (text.starts_with(source_mark)) text.remove_prefix(source_mark.size());
  }
  return clean.append(text);
}

}  // namespace indium::compiler
