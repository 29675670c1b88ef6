#include "tilework/tensix/metal2/kernel_names.hpp"

#include <regex>
#include <set>

#include "tilework/base/text.hpp"
#include "tilework/base/text_file.hpp"
#include "tilework/tensix/metal2/named_program.hpp"

namespace tilework {
namespace {

/// With comments, strings and directives blanked out. Not by a regular expression, which recurses for each letter.
std::string code_of(std::string text) {
    const auto blank_until = [&](size_t at, size_t skipped, std::string_view end, bool has_escapes) {
        size_t stop = at + skipped;
        while (stop < text.size() && text.compare(stop, end.size(), end) != 0) {
            stop += has_escapes && text[stop] == '\\' ? 2 : 1;
        }
        stop = std::min(stop + end.size(), text.size());
        text.replace(at, stop - at, stop - at, ' ');
    };
    for (size_t at = 0; at < text.size(); ++at) {
        if (text.compare(at, 2, "/*") == 0) {
            blank_until(at, 2, "*/", false);
        } else if (text.compare(at, 2, "//") == 0 || text[at] == '#') {
            blank_until(at, 1, "\n", true);
        } else if (text[at] == '"') {
            blank_until(at, 1, "\"", true);
        }
    }
    return text;
}

std::vector<std::string> parameter_names(const std::string& list) {
    static const std::regex kLastWord(R"((\w+)\s*(,|$))");
    std::vector<std::string> names(std::sregex_token_iterator(list.begin(), list.end(), kLastWord, 1), {});
    std::erase(names, "void");
    return names;
}

std::string arguments_for(const std::vector<std::string>& parameters, const std::set<std::string>& declared,
                          std::string_view kind) {
    CARD_REQUIRES(std::set(parameters.begin(), parameters.end()) == declared,
                  "the TT_KERNEL function takes [{}] as {} arguments, but its KernelSpec declares [{}]",
                  join(parameters), kind, join(declared));
    std::vector<std::string> calls;
    calls.reserve(parameters.size());
    for (const std::string& name : parameters) {
        calls.push_back(fmt::format("get_arg(args::{})", name));
    }
    return join(calls);
}

std::string code_in(const KernelSource& source) {
    return code_of(source.file.empty() ? source.text : read_text_file(source.file));
}

struct EntryFunction {
    std::string name;
    std::string template_parameters;
    std::string parameters;
};

/// None if the kernel has its own `kernel_main`.
std::optional<EntryFunction> entry_function_of(const KernelSource& source) {
    static const std::regex kMarker(R"(\bTT_KERNEL\b)");
    static const std::regex kSignature(R"(^\s*void\s+(\w+)\s*\(([^)]*)\))");
    const std::string code = code_in(source);
    std::smatch marker;
    if (!std::regex_search(code, marker, kMarker)) {
        return std::nullopt;
    }
    const std::string after = marker.suffix();
    std::smatch signature;
    CARD_REQUIRES(std::regex_search(after, signature, kSignature) && !std::regex_search(after, kMarker),
                  "{} must have one TT_KERNEL, before `void NAME(uint32_t ...)`", name_of(source));
    std::string before = marker.prefix();
    before.erase(before.find_last_not_of(" \t\r\n") + 1);
    const size_t open = before.ends_with('>') ? before.rfind('<') : std::string::npos;
    return EntryFunction{
        signature[1], open != std::string::npos ? before.substr(open + 1, before.size() - open - 2) : "", signature[2]};
}

std::string main_that_calls(const EntryFunction& function, const KernelSource& source, const KernelNames& names) {
    const auto& [name, fixed, parameters] = function;
    const auto keys = std::views::keys(source.named_compile_args);
    std::set<std::string> at_run_time(names.runtime_args.begin(), names.runtime_args.end());
    at_run_time.insert(names.common_args.begin(), names.common_args.end());
    const std::string constants = arguments_for(parameter_names(fixed), {keys.begin(), keys.end()}, "compile-time");
    return fmt::format("{0} void {1}({2}); void kernel_main() {{ {1}{3}({4}); }}",
                       constants.empty() ? "" : fmt::format("template <{}>", fixed), name, parameters,
                       constants.empty() ? "" : fmt::format("<{}>", constants),
                       arguments_for(parameter_names(parameters), at_run_time, "runtime"));
}

}  // namespace

KernelNames names_made_up_for(KernelSource& source, const std::vector<std::string>& more) {
    static const std::regex kName(R"(\b(args|dfb|sem|tensor|scratch)::(\w+))");
    for (const std::string& name : more) {
        TT_FATAL(std::regex_match(name, kName),
                 "'{}' is not a name in args::, dfb::, sem::, tensor:: or scratch::", name);
    }
    const std::string code = code_in(source) + " " + join(more);
    std::map<std::string, std::set<std::string>> used;
    for (auto found = std::sregex_iterator(code.begin(), code.end(), kName); found != std::sregex_iterator(); ++found) {
        if (found->str(2) != "get_token_if_present") {
            used[found->str(1)].insert(found->str(2));
        }
    }
    if (const auto function = entry_function_of(source)) {
        std::ranges::copy(parameter_names(function->parameters), std::inserter(used["args"], used["args"].end()));
    }
    KernelNames names;
    names.compile_time_varargs = static_cast<uint32_t>(source.compile_args.size());
    std::ranges::copy_if(used["args"], std::back_inserter(names.runtime_args),
                         [&](const std::string& name) { return !source.named_compile_args.contains(name); });
    for (const std::string& name : used["dfb"]) {
        names.buffers.emplace(name,
                              KernelNames::DataflowBuffer{static_cast<uint32_t>(names.buffers.size()), true, true});
    }
    for (const std::string& name : used["sem"]) {
        names.semaphores.emplace(name, names.semaphores.size());
    }
    std::set<std::string> tensors;
    for (const std::string& name : used["tensor"]) {
        tensors.insert(name.ends_with("_t") ? name.substr(0, name.size() - 2) : name);
    }
    for (const std::string& name : tensors) {
        names.tensors.push_back({name, static_cast<uint32_t>(source.compile_args.size()), names.first_common_vararg++});
        TensorAccessorArgs::create_dram_interleaved().append_to(source.compile_args);
        source.compile_args.back() = tile_size(DataFormat::Float16_b);
    }
    for (const std::string& name : used["scratch"]) {
        names.scratchpads.push_back(
            {name, names.first_common_vararg++, tile_size(DataFormat::Float16_b), DataFormat::Float16_b});
    }
    return names;
}

void define_names(KernelSource& source, const KernelNames& names) {
    std::string* list = nullptr;
    const auto start = [&](std::string_view kind) {
        list = &source.defines[fmt::format("TILEWORK_{}(TW_EACH)", kind)];
    };
    const auto checked = [](const std::string& name) {
        CARD_REQUIRES(is_identifier(name), "the name '{}' must be a valid C++ identifier", name);
        return name;
    };
    const auto add = [&](const std::string& name, auto... numbers) {
        *list += fmt::format("TW_EACH({},{})", checked(name), join(std::array{static_cast<uint32_t>(numbers)...}, ","));
    };
    const auto add_accessor = [&](const std::string& name, auto... numbers) {
        CARD_REQUIRES(name.size() <= metal2::MAX_ACCESSOR_NAME_LENGTH,
                      "accessor_name '{}' is longer than {} characters", name, metal2::MAX_ACCESSOR_NAME_LENGTH);
        add(name, numbers...);
    };
    start("COMPILE_TIME_ARGS");
    for (const auto& [name, value] : source.named_compile_args) {
        add(name, value);
    }
    for (const auto& [kind, args] :
         {std::pair("RUNTIME_ARGS", &names.runtime_args), std::pair("COMMON_ARGS", &names.common_args)}) {
        start(kind);
        for (size_t word = 0; word < args->size(); ++word) {
            add((*args)[word], word);
        }
    }
    start("BUFFERS");
    for (const auto& [name, buffer] : names.buffers) {
        add_accessor(name, buffer.index, buffer.produces, buffer.consumes);
    }
    start("SEMAPHORES");
    for (const auto& [name, id] : names.semaphores) {
        add_accessor(name, id);
    }
    start("TENSORS");
    for (const auto& [name, first, word] : names.tensors) {
        add_accessor(name, first, word);
    }
    start("TENSOR_SEQUENCES");
    for (const auto& [name, members] : names.tensor_sequences) {
        *list += fmt::format("TW_EACH({}", checked(name));
        for (const std::string& member : members) {
            *list += fmt::format(",{}", checked(member));
        }
        *list += ")";
    }
    start("SCRATCHPADS");
    for (const auto& [name, word, bytes, format] : names.scratchpads) {
        add_accessor(name, word, bytes, format);
    }
    source.defines["TILEWORK_VARARGS"] =
        fmt::format("{},{},{}", names.runtime_args.size(), names.first_common_vararg, names.compile_time_varargs);
    source.defines["TILEWORK_BINDINGS"] = "1";
    if (const auto function = entry_function_of(source)) {
        source.defines["TILEWORK_ENTRY"] = main_that_calls(*function, source, names);
    }
}

}  // namespace tilework
