#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "tilework/base/error.hpp"

#pragma GCC visibility push(default)

namespace ttml::tokenizers {

inline constexpr const char* PAD_TOKEN = "<PAD>";
inline constexpr const char* BEGIN_TOKEN = "<BEG>";
inline constexpr const char* END_TOKEN = "<END>";

class TokenizerBase {
public:
    virtual ~TokenizerBase() = default;

    virtual std::vector<uint32_t> encode(const std::string& text) const = 0;
    virtual std::string decode(const std::vector<uint32_t>& tokens) const = 0;
    virtual uint32_t get_vocab_size() const = 0;
};

/// A token for each UTF-8 character.
class CharTokenizer : public TokenizerBase {
public:
    using Vocabulary = std::unordered_map<std::string, uint32_t>;

    /// Adds BEGIN_TOKEN and END_TOKEN after the others, unless they are there.
    explicit CharTokenizer(Vocabulary vocabulary);

    std::vector<uint32_t> encode(const std::string& text) const override;
    std::string decode(const std::vector<uint32_t>& tokens) const override;
    uint32_t get_vocab_size() const override { return vocabulary_.size(); }
    const Vocabulary& get_vocabulary() const { return vocabulary_; }

private:
    Vocabulary vocabulary_;
    std::unordered_map<uint32_t, std::string> characters_;
};

class CharTokenizerTrainer {
public:
    /// Numbers the text's characters in order of their codes, after PAD_TOKEN.
    static std::unique_ptr<CharTokenizer> train(const std::string& text, bool add_padding_token = true);
};

}  // namespace ttml::tokenizers

#pragma GCC visibility pop
