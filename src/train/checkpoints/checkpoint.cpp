#include "tilework/train/checkpoints/checkpoint.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <charconv>
#include <iterator>
#include <set>
#include <sstream>

#include "tilework/train/autograd/auto_context.hpp"
#include "tilework/train/autograd/forms.hpp"
#include "tilework/train/checkpoints/stored_tensors.hpp"
#include "tilework/train/optimizers/fused_optimizer.hpp"

namespace ttml::checkpoints {
namespace {

using serialization::NamedParameters;
using serialization::SerializableType;
using serialization::StateDict;
using serialization::ValueType;
using tilework::Element;
using tilework::Safetensors;
using tilework::SafetensorsFile;
using tilework::StoredArray;

constexpr const char* kVersionKey = "ttml.version";
constexpr const char* kChecksumKey = "ttml.checksum";
constexpr const char* kOptimizerKey = "ttml.optimizer";
constexpr const char* kGeneratorKey = "random/generator";
constexpr const char* kSeedKey = "random/seed";
constexpr std::string_view kNotesPrefix = "notes/";
constexpr uint32_t kGeneratorWords = std::mt19937::state_size + 1;  // and the position among them

uint64_t hash_of_array(const Safetensors& /*contents*/, const StoredArray& array, uint64_t seed) {
    return XXH3_64bits_withSeed(array.bytes.data(), array.bytes.size(), seed);
}

uint64_t hash_of_array(const SafetensorsFile& file, const SafetensorsFile::Array& array, uint64_t seed) {
    constexpr uint64_t kPieceBytes = 256 << 10;
    XXH3_state_t state{};
    XXH3_64bits_reset_withSeed(&state, seed);
    std::vector<std::byte> piece;
    for (uint64_t done = 0; done < array.size; done += piece.size()) {
        piece.resize(std::min(array.size - done, kPieceBytes));
        file.read(array, done, piece);
        XXH3_64bits_update(&state, piece.data(), piece.size());
    }
    return XXH3_64bits_digest(&state);
}

/// Of the contents and not of the file, so it outlasts another program's rewriting that.
template <class Contents>
std::string checksum_of(const Contents& contents) {
    uint64_t sum = 0;
    const auto add = [&](const auto& values) {
        sum = XXH3_64bits_withSeed(values.data(), std::span(values).size_bytes(), sum);
    };
    for (const auto& [key, text] : contents.metadata) {
        if (key != kChecksumKey) {
            add(key);
            add(text);
        }
    }
    for (const auto& [name, array] : contents.arrays) {
        add(name);
        add(tilework::stored_name_of(array.element));
        add(array.shape.view());
        sum = hash_of_array(contents, array, sum);
    }
    return fmt::format("{:016x}", sum);
}

template <class T>
consteval Element stored_element() {
    if constexpr (std::same_as<T, bool>) {
        return Element::Bool;
    } else {
        return tilework::element_of<T>();
    }
}

template <class T>
StoredArray array_of(std::span<const T> values, const ttnn::Shape& shape) {
    const std::span<const std::byte> bytes = std::as_bytes(values);
    return {stored_element<T>(), shape, {bytes.begin(), bytes.end()}};
}

const ttnn::Tensor& full_value(const std::string& name, const autograd::TensorPtr& tensor) {
    TT_FATAL(tensor != nullptr, "'{}' is null", name);
    return tensor->autocast().precise();
}

// The optimizers of one family are stored alike.
std::string stored_name_of(const optimizers::OptimizerBase& optimizer) {
    const auto* fused = dynamic_cast<const tilework::FusedOptimizer*>(&optimizer);
    return fused != nullptr ? fused->family() : optimizer.get_name();
}

StateDict stored_state_of(const optimizers::OptimizerBase& optimizer) {
    const auto* fused = dynamic_cast<const tilework::FusedOptimizer*>(&optimizer);
    return fused != nullptr ? fused->FusedOptimizer::get_state_dict() : optimizer.get_state_dict();
}

class Writer {
public:
    void add(const std::string& name, StoredArray array) {
        TT_FATAL(contents.arrays.emplace(name, std::move(array)).second, "two things are both called '{}'", name);
    }
    template <class T>
        requires std::is_arithmetic_v<T>
    void add(const std::string& name, T number) {
        add(name, array_of<T>({&number, 1}, {}));
    }
    void add(const std::string& name, const std::string& text) { contents.metadata[name] = text; }
    void add(const std::string& name, const ttnn::Tensor& tensor) { add(name, tilework::stored_form(tensor)); }
    void add(const std::string& name, const autograd::TensorPtr& tensor) { add(name, full_value(name, tensor)); }

    template <class... Kinds>
    void add(const std::string& name, const std::variant<Kinds...>& value) {
        std::visit([&](const auto& held) { this->add(name, held); }, value);
    }
    template <class Value>
    void add(const std::string& name, const std::map<std::string, Value>& values) {
        for (const auto& [key, value] : values) {
            add(fmt::format("{}/{}", name, key), value);
        }
    }

    Safetensors contents;
};

/// Reads what has the names and shapes of something at hand. What it is to write in place waits for `commit`, so that
/// nothing changes until all is known to fit, and nothing is held twice.
class Reader {
public:
    explicit Reader(const SafetensorsFile& file) : file_(file) {}

    bool has(const std::string& name) const { return file_.arrays.contains(name); }
    bool has_section(const std::string& name) const {
        const auto next = file_.arrays.lower_bound(name + '/');
        return next != file_.arrays.end() && next->first.starts_with(name + '/');
    }

    /// The file must have all of it, and nothing else under that name.
    StateDict section(const std::string& name, const StateDict& like) {
        StateDict found = read_each(name, like);
        require_used(name);
        return found;
    }

    void require_used(const std::string& name) const {
        for (const auto& [key, array] : file_.arrays) {
            TT_FATAL(!key.starts_with(name + '/') || used_.contains(key), "it has '{}', which is not here", key);
        }
    }

    const SafetensorsFile::Array& array(const std::string& name) {
        const auto found = file_.arrays.find(name);
        TT_FATAL(found != file_.arrays.end(), "it has no '{}'", name);
        used_.insert(name);
        return found->second;
    }

    template <class T>
    T bytes_as(const SafetensorsFile::Array& stored) const {
        T value{};
        file_.read(stored, 0, std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

    ValueType read(const std::string& name, const ValueType& /*like*/) {
        if (const auto text = file_.metadata.find(name); text != file_.metadata.end()) {
            return text->second;
        }
        const SafetensorsFile::Array& stored = array(name);
        TT_FATAL(stored.shape.rank() == 0, "its '{}' is {}, not one number", name, stored.shape);
        switch (stored.element) {
            case Element::Bool: return bytes_as<uint8_t>(stored) != 0;
            case Element::Int32: return bytes_as<int>(stored);
            case Element::UInt32: return bytes_as<uint32_t>(stored);
            case Element::UInt64: return bytes_as<size_t>(stored);
            case Element::Float32: return bytes_as<float>(stored);
            case Element::Float64: return bytes_as<double>(stored);
            default: TT_THROW("its '{}' cannot be {}", name, tilework::stored_name_of(stored.element));
        }
    }

    /// Checks them, and takes the memory that they will need.
    void plan_in_place(const std::string& section, const NamedParameters& tensors) {
        for (const auto& [key, tensor] : tensors) {
            const std::string name = fmt::format("{}/{}", section, key);
            TT_FATAL(tensor != nullptr, "'{}' is null", name);
            const autograd::AutocastTensor& value = tensor->autocast();
            const SafetensorsFile::Array& stored = fitting(name, value.unsettled());
            // A block float is stored as float32 whether or not it has a master.
            const bool is_master =
                stored.element == Element::Float32 && value.needs_master() &&
                (value.unsettled().dtype() == ttnn::DataType::BFLOAT16 || tensor->get_requires_grad());
            targets_.push_back(tensor);
            sources_.push_back({&stored, is_master ? value.allocate_master() : ttnn::Tensor()});
        }
    }

    void separate_targets() const { tilework::separate_memory(targets_); }

    void commit() const {
        for (size_t i = 0; i < targets_.size(); ++i) {
            targets_[i]->autocast().overwrite(
                [&](const ttnn::Tensor& tensor) { tilework::fill_from(file_, *sources_[i].array, tensor); },
                sources_[i].master);
            targets_[i]->set_known_alike(false);
        }
    }

private:
    struct Source {
        const SafetensorsFile::Array* array;
        ttnn::Tensor master;
    };

    const SafetensorsFile::Array& fitting(const std::string& name, const ttnn::Tensor& like) {
        const SafetensorsFile::Array& stored = array(name);
        tilework::on_behalf_of(fmt::format("its '{}' does not fit", name),
                               [&] { tilework::require_fit(like, stored); });
        return stored;
    }

    ttnn::Tensor read(const std::string& name, const ttnn::Tensor& like) {
        return tilework::restored_like(like, file_, fitting(name, like));
    }
    autograd::TensorPtr read(const std::string& name, const autograd::TensorPtr& like) {
        return autograd::create_tensor(read(name, full_value(name, like)));
    }
    SerializableType read(const std::string& name, const SerializableType& like) {
        return std::visit([&](const auto& held) -> SerializableType { return this->read(name, held); }, like);
    }
    // clang 19 leaves the template undefined if the visitor above is the one to call it.
    serialization::NamedParameters read(const std::string& name, const serialization::NamedParameters& like) {
        return read_each(name, like);
    }
    template <class Value>
    std::map<std::string, Value> read_each(const std::string& name, const std::map<std::string, Value>& like) {
        std::map<std::string, Value> values;
        for (const auto& [key, value] : like) {
            values.emplace(key, read(fmt::format("{}/{}", name, key), value));
        }
        return values;
    }

    const SafetensorsFile& file_;
    std::set<std::string> used_;
    std::vector<autograd::TensorPtr> targets_;
    std::vector<Source> sources_;
};

StoredArray stored_generator() {
    std::stringstream text;
    text << autograd::ctx().get_generator();
    const std::vector<uint32_t> words(std::istream_iterator<uint32_t>{text}, {});
    return array_of<uint32_t>(words, {kGeneratorWords});
}

std::mt19937 restored_generator(Reader& reader) {
    const SafetensorsFile::Array& array = reader.array(kGeneratorKey);
    TT_FATAL(array.element == Element::UInt32 && array.shape == ttnn::Shape{kGeneratorWords},
             "its '{}' is not {} of U32", kGeneratorKey, kGeneratorWords);
    const auto words = reader.bytes_as<std::array<uint32_t, kGeneratorWords>>(array);
    std::stringstream text;
    std::ranges::copy(words, std::ostream_iterator<uint32_t>(text, " "));
    std::mt19937 generator;
    text >> generator;
    return generator;
}

SafetensorsFile read_checked(const std::filesystem::path& file) {
    SafetensorsFile contents(file);
    TT_FATAL(contents.metadata.contains(kVersionKey), "it is a safetensors file but not a checkpoint: it has no '{}'",
             kVersionKey);
    const std::string& text = contents.metadata[kVersionKey];
    int version = 0;
    std::from_chars(text.data(), text.data() + text.size(), version);
    TT_FATAL(version <= kFormatVersion, "its format is version {}, and this Tilework reads up to {}: upgrade Tilework",
             version, kFormatVersion);
    TT_FATAL(version > 0 && contents.metadata[kChecksumKey] == checksum_of(contents),
             "it is damaged: its contents do not match its checksum");
    return contents;
}

Notes notes_in(const SafetensorsFile& contents) {
    Notes notes;
    for (const auto& [key, text] : contents.metadata) {
        if (key.starts_with(kNotesPrefix)) {
            notes.emplace(key.substr(kNotesPrefix.size()), text);
        }
    }
    return notes;
}

/// The settings come first, since they decide which moments there are. Files of release 0.1 have none.
void restore_fused(Reader& reader, tilework::FusedOptimizer& optimizer) {
    StateDict settings;
    for (const auto& [key, own] : optimizer.get_settings()) {
        if (reader.has("optimizer/" + key)) {
            settings.emplace(key, reader.read("optimizer/" + key, ValueType()));
        }
    }
    optimizer.set_settings(settings);
    settings = optimizer.get_settings();

    StateDict state = stored_state_of(optimizer);
    StateDict rest;
    for (const auto& [key, value] : state) {
        if (optimizer.is_moment(key)) {
            reader.plan_in_place("optimizer/" + key, std::get<NamedParameters>(value));
        } else if (!settings.contains(key)) {
            rest.emplace(key, value);
        }
    }
    StateDict restored = reader.section("optimizer", rest);
    restored.merge(state);
    optimizer.set_state_dict(restored);
}

/// Each of the three may refuse its state, and then those before it get theirs back.
void restore_states(Reader& reader, const Training& training) {
    std::vector<std::function<void()>> undo;
    const auto restore = [&](const std::string& name, auto* owner) {
        if (owner != nullptr) {
            StateDict before = owner->get_state_dict();
            owner->set_state_dict(reader.section(name, before));
            undo.emplace_back([owner, before = std::move(before)] { owner->set_state_dict(before); });
        }
    };
    try {
        restore("scheduler", training.scheduler);
        if (auto* fused = dynamic_cast<tilework::FusedOptimizer*>(training.optimizer)) {
            undo.emplace_back([fused, before = fused->get_state_dict()] { fused->set_state_dict(before); });
            restore_fused(reader, *fused);
        } else {
            restore("optimizer", training.optimizer);
        }
        restore("loader", training.loader);
    } catch (...) {
        for (const auto& step : undo) {
            step();
        }
        throw;
    }
}

void restore(const SafetensorsFile& contents, const Training& training) {
    Reader reader(contents);
    reader.plan_in_place("model", training.parameters);
    reader.require_used("model");
    if (reader.has_section("buffers")) {
        reader.plan_in_place("buffers", training.buffers);
        reader.require_used("buffers");
    }
    reader.separate_targets();
    if (training.optimizer != nullptr) {
        const auto saved = contents.metadata.find(kOptimizerKey);
        TT_FATAL(saved != contents.metadata.end(), "it was saved without an optimizer");
        TT_FATAL(saved->second == stored_name_of(*training.optimizer), "its optimizer is {}, not {}", saved->second,
                 stored_name_of(*training.optimizer));
    }
    uint32_t seed = autograd::ctx().get_seed();
    std::mt19937 generator = autograd::ctx().get_generator();
    if (training.random_state) {
        generator = restored_generator(reader);
        seed = serialization::get_value_type<uint32_t>({{kSeedKey, reader.read(kSeedKey, ValueType())}}, kSeedKey);
    }
    restore_states(reader, training);

    // All of the file has been read once already, so only a failing disk or a program that writes into it can fail
    // this.
    tilework::on_behalf_of("only a part of it was loaded", [&] { reader.commit(); });
    autograd::ctx().set_seed(seed);
    autograd::ctx().set_generator(generator);
}

std::string loading(const std::filesystem::path& file) { return "cannot load the checkpoint " + file.string(); }

}  // namespace

void save(const std::filesystem::path& file, const Training& training, const Notes& notes) {
    tilework::on_behalf_of("cannot save a checkpoint", [&] {
        Writer writer;
        writer.add(kVersionKey, std::to_string(kFormatVersion));
        writer.add("notes", notes);
        writer.add("model", training.parameters);
        writer.add("buffers", training.buffers);
        if (training.optimizer != nullptr) {
            writer.add(kOptimizerKey, stored_name_of(*training.optimizer));
            writer.add("optimizer", stored_state_of(*training.optimizer));
        }
        if (training.scheduler != nullptr) {
            writer.add("scheduler", training.scheduler->get_state_dict());
        }
        if (training.loader != nullptr) {
            writer.add("loader", training.loader->get_state_dict());
        }
        if (training.random_state) {
            writer.add(kSeedKey, autograd::ctx().get_seed());
            writer.add(kGeneratorKey, stored_generator());
        }
        writer.add(kChecksumKey, checksum_of(writer.contents));
        tilework::write_safetensors(file, writer.contents);
    });
}

Notes load(const std::filesystem::path& file, const Training& training) {
    return tilework::on_behalf_of(loading(file), [&] {
        const SafetensorsFile contents = read_checked(file);
        restore(contents, training);
        return notes_in(contents);
    });
}

Notes read_notes(const std::filesystem::path& file) {
    return tilework::on_behalf_of(loading(file), [&] { return notes_in(read_checked(file)); });
}

}  // namespace ttml::checkpoints
