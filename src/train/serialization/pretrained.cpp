#include "tilework/train/serialization/pretrained.hpp"

#include <list>
#include <regex>

#include "tilework/train/checkpoints/safetensors.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"

namespace tilework {
namespace {

/// How a stored matrix becomes a parameter's.
enum class Reading : uint8_t {
    Plain,
    Transposed,
    Rotary,      // Hugging Face rotates a head's halves, and tt-train its neighbouring pairs
    Vocabulary,  // rows are dropped, or added as zeros
};

struct WeightSource {
    const char* name;  // with the pattern's groups as $1 and $2
    Reading reading = Reading::Plain;
};

struct WeightRule {
    const char* parameter;
    std::vector<WeightSource> parts;  // one under another
};

class StoredWeights {
public:
    struct Entry {
        const SafetensorsFile* file;
        const SafetensorsFile::Array* array;
        Reading reading;
    };

    explicit StoredWeights(const std::filesystem::path& path) {
        if (!std::filesystem::is_directory(path)) {
            add(path);
            return;
        }
        for (const auto& entry : std::filesystem::directory_iterator(path)) {
            // macOS leaves a "._" file beside each that it copies.
            if (entry.path().extension() == ".safetensors" && !entry.path().filename().string().starts_with('.')) {
                add(entry.path());
            }
        }
        TT_FATAL(!files_.empty(), "the folder has no .safetensors file");
    }

    bool has(const std::string& name) const { return entries_.contains(name); }

    Entry find(const std::string& name, const char* embedding, Reading reading) const {
        // A model that ties its last layer to its embedding stores only that.
        const auto found = entries_.find(name == "lm_head.weight" && !has(name) ? embedding : name);
        TT_FATAL(found != entries_.end(), "there is no '{}'", name);
        return {found->second.file, found->second.array, reading};
    }

private:
    void add(const std::filesystem::path& path) {
        static const std::regex kPrefix(R"(^(model|transformer)\.)");
        on_behalf_of(path.filename().string(), [&] { files_.emplace_back(path); });
        for (const auto& [name, array] : files_.back().arrays) {
            const bool is_new =
                entries_.emplace(std::regex_replace(name, kPrefix, ""), Entry{&files_.back(), &array, {}}).second;
            TT_FATAL(is_new, "two files have '{}'", name);
        }
    }

    std::list<SafetensorsFile> files_;
    std::map<std::string, Entry> entries_;
};

/// A vector counts as a column, so that a bias is joined and reordered as its weight's rows are.
std::pair<size_t, size_t> rows_and_columns(const StoredWeights::Entry& part) {
    const Shape& shape = part.array->shape;
    TT_FATAL(shape.rank() == 1 || shape.rank() == 2, "it is {}, not a matrix", shape);
    const size_t columns = shape.rank() == 2 ? shape[1] : 1;
    return part.reading == Reading::Transposed && shape.rank() == 2 ? std::pair<size_t, size_t>(columns, shape[0])
                                                                    : std::pair<size_t, size_t>(shape[0], columns);
}

void require_fits(const std::vector<StoredWeights::Entry>& parts, const Shape& shape, uint32_t head_dim) {
    const size_t width = parts[0].array->shape.rank() == 1 ? 1 : shape[-1];
    size_t height = 0;
    for (const StoredWeights::Entry& part : parts) {
        const auto [rows, columns] = rows_and_columns(part);
        TT_FATAL(columns == width && part.array->element == parts[0].array->element &&
                     (part.reading != Reading::Rotary || rows % head_dim == 0),
                 "the file's {} does not fit {}", part.array->shape, shape);
        height += rows;
    }
    TT_FATAL(parts[0].reading == Reading::Vocabulary || height * width == shape.volume(),
             "the file has {} by {} values, which do not fit {}", height, width, shape);
}

void append_part(const StoredWeights::Entry& part, uint32_t head_dim, std::vector<std::byte>& to) {
    const size_t size = stored_size_of(part.array->element);
    const auto [rows, columns] = rows_and_columns(part);
    std::vector<std::byte> stored(part.array->size);
    part.file->read(*part.array, 0, stored);
    const auto append = [&](size_t first, size_t count) {
        to.insert(to.end(), stored.data() + first * size, stored.data() + (first + count) * size);
    };
    for (size_t row = 0; row < rows; ++row) {
        if (part.reading == Reading::Transposed) {
            for (size_t column = 0; column < columns; ++column) {
                append(column * rows + row, 1);
            }
        } else if (part.reading == Reading::Rotary) {
            const size_t inside = row % head_dim;
            append((row - inside + inside / 2 + inside % 2 * (head_dim / 2)) * columns, columns);
        } else {
            append(row * columns, columns);
        }
    }
}

void load_weights(const serialization::NamedParameters& parameters, const std::filesystem::path& path,
                  const std::vector<WeightRule>& rules, const char* embedding, uint32_t head_dim) {
    const StoredWeights stored(path);
    std::vector<std::pair<autograd::TensorPtr, std::vector<StoredWeights::Entry>>> chosen;
    for (const WeightRule& rule : rules) {
        const std::regex pattern(fmt::format("/{}$", rule.parameter));
        for (const auto& parameter : parameters) {
            const std::string& name = parameter.first;
            std::smatch groups;
            if (!std::regex_search(name, groups, pattern)) {
                continue;
            }
            std::vector<StoredWeights::Entry> parts;
            for (const WeightSource& source : rule.parts) {
                const std::string wanted = groups.format(source.name);
                parts.push_back(stored.find(wanted, embedding, source.reading));
                if (name.ends_with("/weight") && stored.has(wanted.substr(0, wanted.rfind('.')) + ".bias")) {
                    TT_FATAL(parameters.contains(name.substr(0, name.rfind('/')) + "/bias"),
                             "'{}' has a bias, and the model has none", wanted);
                }
            }
            on_behalf_of(name, [&] { require_fits(parts, parameter.second->get_shape(), head_dim); });
            chosen.emplace_back(parameter.second, std::move(parts));
        }
    }
    TT_FATAL(!chosen.empty(), "none of the model's parameters has a name that is known");
    for (const auto& [parameter, parts] : chosen) {
        std::vector<std::byte> bytes;
        for (const StoredWeights::Entry& part : parts) {
            append_part(part, head_dim, bytes);
        }
        const Shape shape = parameter->get_shape();
        const Element element = parts[0].array->element;
        bytes.resize(shape.volume() * stored_size_of(element));
        parameter->set_value(tensor_of_values("load_from_safetensors", bytes.data(), shape.volume(), element, shape,
                                              DataType::BFLOAT16, Layout::TILE,
                                              parameter->autocast().unsettled().device(), nullptr));
    }
}

std::string loading_of(const std::filesystem::path& path) {
    return fmt::format("load_from_safetensors: {}", path.string());
}

}  // namespace

#define TILEWORK_BLOCK R"((?:blocks/|\w+_block_)(\d+)/)"

void load_llama_weights(const serialization::NamedParameters& parameters, const std::filesystem::path& path,
                        uint32_t head_dim) {
    using enum Reading;
    static const std::vector<WeightRule> kRules{
        {"tok_emb/weight", {{"embed_tokens.weight", Vocabulary}}},
        {"fc/weight", {{"lm_head.weight", Vocabulary}}},
        {"ln_fc/gamma", {{"norm.weight"}}},
        {TILEWORK_BLOCK "attention_norm/gamma", {{"layers.$1.input_layernorm.weight"}}},
        {TILEWORK_BLOCK "mlp_norm/gamma", {{"layers.$1.post_attention_layernorm.weight"}}},
        {TILEWORK_BLOCK "attention/q_linear/(weight|bias)", {{"layers.$1.self_attn.q_proj.$2", Rotary}}},
        {TILEWORK_BLOCK "attention/kv_linear/(weight|bias)",
         {{"layers.$1.self_attn.k_proj.$2", Rotary}, {"layers.$1.self_attn.v_proj.$2"}}},
        {TILEWORK_BLOCK "attention/out_linear/(weight|bias)", {{"layers.$1.self_attn.o_proj.$2"}}},
        {TILEWORK_BLOCK "mlp/w1/weight", {{"layers.$1.mlp.gate_proj.weight"}}},
        {TILEWORK_BLOCK "mlp/w3/weight", {{"layers.$1.mlp.up_proj.weight"}}},
        {TILEWORK_BLOCK "mlp/w2/weight", {{"layers.$1.mlp.down_proj.weight"}}}};
    TT_FATAL(head_dim != 0 && head_dim % 2 == 0, "load_from_safetensors: heads cannot be {} wide", head_dim);
    on_behalf_of(loading_of(path), [&] { load_weights(parameters, path, kRules, "embed_tokens.weight", head_dim); });
}

void load_gpt2_weights(const serialization::NamedParameters& parameters, const std::filesystem::path& path) {
    using enum Reading;
    static const std::vector<WeightRule> kRules{
        {"tok_emb/weight", {{"wte.weight", Vocabulary}}},
        {"pos_emb/weight", {{"wpe.weight", Vocabulary}}},
        {"fc/weight", {{"lm_head.weight", Vocabulary}}},
        {"ln_fc/gamma", {{"ln_f.weight"}}},
        {"ln_fc/beta", {{"ln_f.bias"}}},
        {TILEWORK_BLOCK "ln([12])/gamma", {{"h.$1.ln_$2.weight"}}},
        {TILEWORK_BLOCK "ln([12])/beta", {{"h.$1.ln_$2.bias"}}},
        {TILEWORK_BLOCK "attention/qkv_linear/(weight|bias)", {{"h.$1.attn.c_attn.$2", Transposed}}},
        {TILEWORK_BLOCK "attention/out_linear/(weight|bias)", {{"h.$1.attn.c_proj.$2", Transposed}}},
        {TILEWORK_BLOCK "mlp/fc1/(weight|bias)", {{"h.$1.mlp.c_fc.$2", Transposed}}},
        {TILEWORK_BLOCK "mlp/fc2/(weight|bias)", {{"h.$1.mlp.c_proj.$2", Transposed}}}};
    on_behalf_of(loading_of(path), [&] { load_weights(parameters, path, kRules, "wte.weight", 1); });
}

#undef TILEWORK_BLOCK

}  // namespace tilework

namespace ttml::serialization {

void SafetensorSerialization::visit_safetensors_file(const std::filesystem::path& path,
                                                     const TensorCallback& callback) {
    const auto file = tilework::on_behalf_of(path.string(), [&] { return tilework::SafetensorsFile(path); });
    for (const auto& [name, array] : file.arrays) {
        std::vector<std::byte> bytes(array.size);
        file.read(array, 0, bytes);
        if (!callback({name, std::string(tilework::stored_name_of(array.element)), array.shape}, bytes)) {
            return;
        }
    }
}

}  // namespace ttml::serialization
