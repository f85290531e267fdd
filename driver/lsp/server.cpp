#include "driver/lsp/server.h"

#include "driver/lsp/features.h"
#include "driver/lsp/positions.h"
#include "frontend/format.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/LSP/Transport.h>

#include <poll.h>

namespace kiln::driver::lsp {
namespace {

namespace protocol = llvm::lsp;
using Reply = protocol::Callback<llvm::json::Value>;

/// Calls `on_idle` before it waits, so that a burst of keystrokes is checked once.
class EditorInput : public protocol::JSONTransportInput {
public:
    explicit EditorInput(std::function<void()> on_idle) : on_idle_(std::move(on_idle)) {
        std::setvbuf(stdin, nullptr, _IONBF, 0); // poll cannot see into a buffer
    }

    bool hasError() const override { return input_.hasError(); }
    bool isEndOfInput() const override { return input_.isEndOfInput(); }
    llvm::LogicalResult readDelimitedMessage(std::string& json) override {
        return input_.readDelimitedMessage(json);
    }
    llvm::LogicalResult readStandardMessage(std::string& json) override {
        if (pollfd waiting{fileno(stdin), POLLIN, 0}; poll(&waiting, 1, 0) == 0)
            on_idle_();
        return input_.readStandardMessage(json);
    }

private:
    protocol::JSONTransportInputOverFile input_{stdin};
    std::function<void()> on_idle_;
};

llvm::json::Value formatting(const Document& document) {
    ir::Diagnostics diagnostics;
    const auto source = frontend::read_source(document.path(), diagnostics,
                                              [&](const std::string&) { return &document.text; });
    const auto formatted = source ? frontend::format_source(*source, diagnostics) : std::nullopt;
    if (!formatted)
        return nullptr;
    if (*formatted == document.text)
        return llvm::json::Array();
    return llvm::json::Array{protocol::TextEdit{range_of(*source, *source), *formatted}};
}

std::string bug_report(const std::exception& error) {
    return std::string("internal error: ") + error.what() + ". This is a bug in Kiln.";
}

class Server {
public:
    explicit Server(const frontend::HeaderOptions& options) : workspace_{options, {}} {
        handler_.method("initialize", this, &Server::initialize);
        handler_.method("shutdown", this, &Server::shut_down);
        handler_.notification("textDocument/didOpen", this, &Server::open);
        handler_.notification("textDocument/didChange", this, &Server::change);
        handler_.notification("textDocument/didClose", this, &Server::close);
        handler_.notification("textDocument/didSave", this, &Server::recheck_all);
        handler_.notification("workspace/didChangeWatchedFiles", this, &Server::recheck_all);
        handler_.method("textDocument/hover", this, &Server::answer_at_cursor<hover>);
        handler_.method("textDocument/definition", this, &Server::answer_at_cursor<definition>);
        handler_.method("textDocument/completion", this, &Server::answer_at_cursor<completion>);
        handler_.method("textDocument/formatting", this, &Server::format);
    }

    bool run() {
        llvm::consumeError(transport_.run(handler_)); // the input has ended
        return is_shut_down_;
    }

private:
    void initialize(const protocol::NoParams& /*parameters*/, Reply reply) {
        using llvm::json::Object;
        constexpr auto whole_text = static_cast<int>(protocol::TextDocumentSyncKind::Full);
        reply(Object{
            {"serverInfo", Object{{"name", "kiln"}, {"version", KILN_VERSION}}},
            {"capabilities",
             Object{{"textDocumentSync",
                     Object{{"openClose", true}, {"change", whole_text}, {"save", true}}},
                    {"hoverProvider", true},
                    {"definitionProvider", true},
                    {"completionProvider", Object{{"triggerCharacters", llvm::json::Array{"."}}}},
                    {"documentFormattingProvider", true}}}});
    }

    void shut_down(const protocol::NoParams& /*parameters*/, Reply reply) {
        publish_stale();
        is_shut_down_ = true;
        reply(nullptr);
    }

    void open(const protocol::DidOpenTextDocumentParams& parameters) {
        const protocol::TextDocumentItem& item = parameters.textDocument;
        workspace_.documents[item.uri] = {item.uri, item.version, item.text};
        invalidate(item.uri);
        publish_stale();
    }

    void change(const protocol::DidChangeTextDocumentParams& parameters) {
        const auto found = workspace_.documents.find(parameters.textDocument.uri);
        if (found == workspace_.documents.end())
            return;
        Document& document = found->second;
        for (const auto& [range, length, text] : parameters.contentChanges) {
            const std::size_t begin = range ? offset_of(document.text, range->start) : 0;
            const std::size_t end =
                range ? offset_of(document.text, range->end) : document.text.size();
            document.text.replace(begin, std::max(begin, end) - begin, text);
        }
        document.version = parameters.textDocument.version;
        invalidate(document.uri);
    }

    void close(const protocol::DidCloseTextDocumentParams& parameters) {
        const auto closed = workspace_.documents.extract(parameters.textDocument.uri);
        if (!closed.empty())
            publish(closed.mapped(), {});
        invalidate(parameters.textDocument.uri);
    }

    /// A file has changed on the disk. It may be a header, or an import that was missing.
    void recheck_all(const protocol::NoParams& /*parameters*/) {
        for (auto& [uri, document] : workspace_.documents)
            document.is_stale = true;
    }

    void invalidate(const protocol::URIForFile& changed) {
        for (auto& [uri, document] : workspace_.documents)
            document.is_stale |=
                uri == changed || llvm::any_of(document.dependencies, [&](const std::string& path) {
                    return llvm::sys::fs::equivalent(path, changed.file());
                });
    }

    void publish_stale() {
        for (auto& [uri, document] : workspace_.documents) {
            if (!std::exchange(document.is_stale, false))
                continue;
            try {
                const Analysis analysis(workspace_, document, document.text,
                                        Analysis::Purpose::Errors);
                document.dependencies = analysis.sources.dependencies;
                publish(document, diagnostics_of(analysis));
            } catch (const std::exception& error) {
                publish(document,
                        llvm::json::Array{llvm::json::Object{{"range", protocol::Range()},
                                                             {"message", bug_report(error)}}});
            }
        }
    }

    void publish(const Document& document, llvm::json::Array diagnostics) {
        transport_.notify("textDocument/publishDiagnostics",
                          llvm::json::Object{{"uri", document.uri},
                                             {"version", document.version},
                                             {"diagnostics", std::move(diagnostics)}});
    }

    void answer(const protocol::URIForFile& uri, Reply reply,
                llvm::function_ref<llvm::json::Value(const Document&)> compute) {
        publish_stale();
        const auto found = workspace_.documents.find(uri);
        try {
            reply(found != workspace_.documents.end() ? compute(found->second) : nullptr);
        } catch (const std::exception& error) {
            reply(llvm::make_error<protocol::LSPError>(bug_report(error),
                                                       protocol::ErrorCode::InternalError));
        }
    }

    template <auto feature>
    void answer_at_cursor(const protocol::TextDocumentPositionParams& parameters, Reply reply) {
        answer(parameters.textDocument.uri, std::move(reply), [&](const Document& document) {
            return feature(workspace_, document, offset_of(document.text, parameters.position));
        });
    }

    /// These parameters are just a document. The style has no options.
    void format(const protocol::DocumentSymbolParams& parameters, Reply reply) {
        answer(parameters.textDocument.uri, std::move(reply), formatting);
    }

    Workspace workspace_;
    protocol::JSONTransport transport_{std::make_unique<EditorInput>([this] { publish_stale(); }),
                                       llvm::outs()};
    protocol::MessageHandler handler_{transport_};
    bool is_shut_down_ = false;
};

} // namespace

bool serve(const frontend::HeaderOptions& options) {
    return Server(options).run();
}

} // namespace kiln::driver::lsp
