#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "commands.hpp"
#include "expectations.hpp"
#include "tilework/base/atomic_file.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/text_file.hpp"
#include "tilework/triton/ir/verify.hpp"
#include "tilework/triton/passes/passes.hpp"
#include "tilework/triton/syntax/parse.hpp"
#include "tilework/triton/syntax/print.hpp"

// The flags are read here and not by CLI11, since LLVM's tools take long ones after one dash and passes run in order.

namespace tilework::cli {
namespace {

constexpr std::string_view kSplitMarker = "// -----";

struct OptRequest {
    std::optional<std::string> input;
    std::string output = "-";
    std::vector<const triton::Pass*> passes;
    bool splits = false;
    bool verifies_diagnostics = false;
    bool allows_unknown_ops = false;
    bool prints_locations = false;
    bool prints_no_aliases = false;
    bool prints_generic = false;
    bool has_one_thread = true;
    bool wants_help = false;
    bool wants_version = false;
};

struct OptSwitch {
    std::string_view flag;
    std::string_view summary;
    bool OptRequest::* member;
};
constexpr std::array kOptSwitches{
    OptSwitch{"split-input-file", "Treat each part between `// -----` lines on its own", &OptRequest::splits},
    OptSwitch{"verify-diagnostics", "Compare errors with the `expected-error` comments",
              &OptRequest::verifies_diagnostics},
    OptSwitch{"allow-unregistered-dialect", "Keep unknown ops that are in generic form",
              &OptRequest::allows_unknown_ops},
    OptSwitch{"mlir-print-debuginfo", "Print locations", &OptRequest::prints_locations},
    OptSwitch{"mlir-print-local-scope", "Print locations and layouts without aliases", &OptRequest::prints_no_aliases},
    OptSwitch{"mlir-disable-threading", "Use one thread, as it always does", &OptRequest::has_one_thread},
    OptSwitch{"mlir-print-op-generic", "Print every op in generic form", &OptRequest::prints_generic},
    OptSwitch{"help", "Print this", &OptRequest::wants_help},
    OptSwitch{"version", "Print Tilework's version", &OptRequest::wants_version},
};

void print_opt_help() {
    const auto line = [](std::string_view flag, std::string_view summary) {
        fmt::print("  -{:<45}{}\n", flag, summary);
    };
    fmt::print(
        "Reads Triton IR from FILE or standard input, runs passes in the order given, and prints it.\n"
        "Usage: tilework opt [OPTIONS] [PASSES] [FILE]\n\nOptions, after one dash or two:\n");
    line("o FILE", "Write to this file");
    line("pass-pipeline 'builtin.module(PASS, ...)'", "Run these passes, each on the whole module");
    for (const OptSwitch& option : kOptSwitches) {
        line(option.flag, option.summary);
    }
    fmt::print("\nPasses:\n");
    for (const triton::Pass& pass : triton::known_passes()) {
        line(pass.flag, pass.summary);
    }
}

const triton::Pass* pass_named(std::string_view name) {
    const auto passes = triton::known_passes();
    const auto found = std::ranges::find(passes, name, &triton::Pass::flag);
    return found != passes.end() ? &*found : nullptr;
}

void add_pipeline(OptRequest& request, std::string_view pipeline) {
    constexpr std::string_view kBetween = "(), \t\n";
    for (size_t start = pipeline.find_first_not_of(kBetween); start != std::string_view::npos;) {
        const size_t end = pipeline.find_first_of(kBetween, start);
        const std::string_view name = pipeline.substr(start, end - start);
        if (name != "builtin.module" && name != "tt.func" && name != "any") {
            request.passes.push_back(pass_named(name));
            TT_FATAL(request.passes.back() != nullptr, "opt: '{}' is no pass; `tilework opt --help` lists them",
                     triton::printable(name));
        }
        start = pipeline.find_first_not_of(kBetween, end);
    }
}

void set_switch(OptRequest& request, std::string_view flag, std::string_view value) {
    const auto* option = std::ranges::find(kOptSwitches, flag, &OptSwitch::flag);
    TT_FATAL(option != kOptSwitches.end(), "opt: -{} is no option or pass; `tilework opt --help` lists them",
             triton::printable(flag));
    request.*option->member = value == "true" || value == "1";
    TT_FATAL(request.*option->member || value == "false" || value == "0", "opt: -{} takes true or false, not '{}'",
             flag, triton::printable(value));
}

OptRequest read_opt_request(const std::vector<std::string>& arguments) {
    OptRequest request;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const std::string& argument = arguments[i];
        if (argument == "-" || !argument.starts_with('-')) {
            TT_FATAL(!request.input, "opt: it reads one file, but {} is a second", argument);
            request.input = argument;
            continue;
        }
        const size_t equals = argument.find('=');
        const bool has_value = equals != std::string::npos;
        const std::string flag =
            argument == "-h" ? "help" : argument.substr(0, equals).substr(argument.starts_with("--") ? 2 : 1);
        const auto value = [&] {
            TT_FATAL(has_value || ++i < arguments.size(), "opt: -{} needs a value", flag);
            return has_value ? argument.substr(equals + 1) : arguments[i];
        };
        if (flag == "o") {
            request.output = value();
        } else if (flag == "pass-pipeline") {
            add_pipeline(request, value());
        } else if (const triton::Pass* pass = pass_named(flag)) {
            TT_FATAL(!has_value, "opt: -{} takes no options", flag);
            request.passes.push_back(pass);
        } else {
            set_switch(request, flag, has_value ? value() : "true");
        }
    }
    return request;
}

triton::Source read_opt_input(const std::string& path) {
    return on_behalf_of("opt", [&] {
        return path == "-" ? triton::Source{"<stdin>", read_standard_input()}
                           : triton::Source{path, read_text_file(path)};
    });
}

void write_opt_output(const std::string& path, const std::string& text) {
    if (path != "-") {
        replace_file(path, std::array{std::as_bytes(std::span(text))});
        return;
    }
    TT_FATAL(std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0,
             "opt: cannot write the output: {}", std::strerror(errno));
}

/// Each part but the first starts with its marker, which is a comment.
std::vector<triton::Source> split_at_markers(const triton::Source& whole) {
    std::vector<triton::Source> parts;
    const std::string& text = whole.text;
    uint32_t line = 1;
    size_t start = 0;
    for (size_t at = text.find(kSplitMarker);; at = text.find(kSplitMarker, at + 1)) {
        if (at != std::string::npos && text[at + kSplitMarker.size()] == '-') {
            continue;
        }
        parts.push_back({whole.name, text.substr(start, at - start), line});
        if (at == std::string::npos) {
            return parts;
        }
        line += static_cast<uint32_t>(std::ranges::count(parts.back().text, '\n'));
        start = at;
    }
}

std::string optimize(const triton::Source& source, const OptRequest& request) {
    triton::Module module = triton::parse(source);
    triton::walk(*module.root, [&](const triton::Operation& op) {
        if (op.kind == triton::OpKind::Unknown && !request.allows_unknown_ops) {
            throw triton::Diagnostic(
                *module.source, op.source_offset,
                fmt::format("the op '{}' is unknown; -allow-unregistered-dialect keeps it", op.name()));
        }
    });
    for (const triton::Pass* pass : request.passes) {
        pass->function(module);
        triton::verify(module);
    }
    const triton::PrintOptions options{.locations = request.prints_locations,
                                       .aliases = !request.prints_no_aliases,
                                       .generic = request.prints_generic};
    return triton::print(module, options) + '\n';
}

}  // namespace

int run_opt(const std::vector<std::string>& arguments) {
    const OptRequest request = read_opt_request(arguments);
    if (request.wants_help) {
        print_opt_help();
        return 0;
    }
    if (request.wants_version) {
        fmt::print("Tilework {}\n", version());
        return 0;
    }
    const triton::Source whole = read_opt_input(request.input.value_or("-"));
    std::string output;
    std::string_view separator;
    bool has_failed = false;
    for (const triton::Source& part : request.splits ? split_at_markers(whole) : std::vector{whole}) {
        output += std::exchange(separator, "// -----\n");
        std::optional<triton::Diagnostic> fault;
        std::vector<std::string> complaints;
        try {
            output += optimize(part, request);
        } catch (const triton::Diagnostic& diagnostic) {
            fault = diagnostic;
        } catch (const std::runtime_error& error) {
            complaints.emplace_back(message_of(error));
        }
        if (request.verifies_diagnostics) {
            std::ranges::move(unmet_expectations(part, fault), std::back_inserter(complaints));
        } else if (fault) {
            complaints.emplace_back(fault->what());
        }
        for (const std::string& complaint : complaints) {
            fmt::print(stderr, "{}\n", complaint);
            has_failed = true;
        }
    }
    if (!has_failed || request.output == "-") {
        write_opt_output(request.output, output);
    }
    return has_failed ? 1 : 0;
}

}  // namespace tilework::cli
