#include "tilework/train/tokenizers/char_tokenizer.hpp"

#include <set>

namespace ttml::tokenizers {
namespace {

/// Takes a byte off the front, and the continuation bytes after it.
std::string take_character(std::string_view& text) {
    size_t length = 1;
    while (length < text.size() && (static_cast<uint8_t>(text[length]) & 0xC0) == 0x80) {
        ++length;
    }
    std::string character(text.substr(0, length));
    text.remove_prefix(length);
    return character;
}

}  // namespace

CharTokenizer::CharTokenizer(Vocabulary vocabulary) : vocabulary_(std::move(vocabulary)) {
    uint32_t next = 0;
    for (const auto& [character, token] : vocabulary_) {
        next = std::max(next, token + 1);
    }
    for (const char* marker : {BEGIN_TOKEN, END_TOKEN}) {
        next += vocabulary_.emplace(marker, next).second ? 1 : 0;
    }
    for (const auto& [character, token] : vocabulary_) {
        const auto [known, is_new] = characters_.emplace(token, character);
        TT_FATAL(is_new, "CharTokenizer: '{}' and '{}' are both token {}", known->second, character, token);
    }
}

std::vector<uint32_t> CharTokenizer::encode(const std::string& text) const {
    std::vector<uint32_t> tokens;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string character = take_character(rest);
        const auto found = vocabulary_.find(character);
        TT_FATAL(found != vocabulary_.end(), "CharTokenizer: the character '{}' is not in the vocabulary", character);
        tokens.push_back(found->second);
    }
    return tokens;
}

std::string CharTokenizer::decode(const std::vector<uint32_t>& tokens) const {
    std::string text;
    for (const uint32_t token : tokens) {
        const auto found = characters_.find(token);
        TT_FATAL(found != characters_.end(), "CharTokenizer: token {} is not in the vocabulary", token);
        text += found->second;
    }
    return text;
}

std::unique_ptr<CharTokenizer> CharTokenizerTrainer::train(const std::string& text, bool add_padding_token) {
    std::set<std::string> characters;
    for (std::string_view rest = text; !rest.empty();) {
        characters.insert(take_character(rest));
    }
    CharTokenizer::Vocabulary vocabulary;
    if (add_padding_token) {
        vocabulary.emplace(PAD_TOKEN, 0);
    }
    for (const std::string& character : characters) {
        vocabulary.emplace(character, vocabulary.size());
    }
    return std::make_unique<CharTokenizer>(std::move(vocabulary));
}

}  // namespace ttml::tokenizers
