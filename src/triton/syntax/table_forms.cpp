// Reads the ops whose syntax the table describes.

#include "tilework/base/text.hpp"
#include "tilework/triton/ir/op_rules.hpp"
#include "tilework/triton/syntax/module_reader.hpp"

namespace tilework::triton {

int64_t ModuleReader::read_choice(const OwnAttribute& own) {
    std::vector<std::string_view> choices;
    for (const auto& [choice, number] : own.words) {
        if (take(choice) || (peek() == '"' && take(fmt::format("\"{}\"", choice)))) {
            return number;
        }
        choices.push_back(choice);
    }
    expected("one of " + join(choices));
}

/// A flag, and such as `fastmath<fast>`, may be absent.
void ModuleReader::read_own_attribute(Operation& op, std::string_view key) {
    const OwnAttribute& own = *own_attribute(op.kind, key);
    if (const std::string_view keyword = flags_keyword(key); !keyword.empty()) {
        if (take(keyword)) {
            if (peek() != '<') {
                expected("'<'");
            }
            set_attribute(op, key, {OpaqueAttribute{fmt::format("#arith.{}{}", keyword, bracketed())}});
        }
    } else if (own.kind == OwnAttribute::Kind::Flag) {
        if (take(key)) {
            set_attribute(op, key, {});
        }
    } else if (own.words.empty()) {
        set_attribute(op, key, attribute());
    } else if (key != "axis" || peek() != '{') {  // which was once in the dictionary
        int64_t number = read_choice(own);
        while (own.kind == OwnAttribute::Kind::Choices && take("|")) {
            number |= read_choice(own);
        }
        set_attribute(op, key, {Number::integer(number, Type::integer(own.bits))});
    }
    if (op.kind == OpKind::Assert && take(",")) {
        read_old_assert_position(op);
    }
}

void ModuleReader::read_old_assert_position(Operation& op) {
    LocationNode node{LocationNode::Kind::File, {string()}};
    expect(",");
    string();
    expect(",");
    node.position.line = natural();
    op.location = std::make_shared<const LocationNode>(std::move(node));
}

/// Until 2024 a load or store gave its value's type, or both, where it now gives its pointer's.
void ModuleReader::read_access_type(Operation& op) {
    Value* pointer = operand(op, 0);
    const size_t start = here();
    const Type given = type();
    const bool is_values = !given.element().is(Type::Kind::Pointer) ||
                           (pointer->type.element().is(Type::Kind::Pointer) && loaded_type(pointer->type) == given);
    if (!is_values) {
        names_.require_type(pointer, given, start);
    }
    if (op.kind == OpKind::Load) {
        op.add_result(take("->") ? type() : is_values ? given : loaded_type(given));
    } else if (is_values) {
        names_.require_type(operand(op, 1), given, start);
    } else if (take(",")) {
        read_type_of(operand(op, 1));
    }
}

Type ModuleReader::derived_type(const Operation& op, const Type& first) const {
    switch (op.kind) {
        case OpKind::Unsplat: return first.element();
        case OpKind::Split: return op.result()->type;
        case OpKind::CmpI:
        case OpKind::CmpF: return first.with_element(Type::integer(1));
        case OpKind::Constant:
            if (const auto* dense = op.find<Dense>("value")) {
                return dense->type;
            }
            if (const auto* number = op.find<Number>("value")) {
                return number->type;
            }
            fail_at(op.source_offset, "'arith.constant' op needs a number or a dense tensor as its value");
        default: return first;
    }
}

/// Returns false if the word is not about types.
bool ModuleReader::follow_type_word(std::string_view item, Operation& op, Progress& progress) {
    const size_t start = here();
    if (item == "T0" && (op.kind == OpKind::Load || op.kind == OpKind::Store)) {
        read_access_type(op);
        progress.is_done = true;
    } else if (item == "signature" || (item == "T0" && peek() == '(')) {  // the latter until 2024
        read_signature(op);
        progress.is_done = true;
    } else if (item == "T0" || item == "<T0>") {
        progress.first_type = item == "<T0>" && peek() == '<' ? pointer_body() : type();
        names_.require_type(operand(op, 0), progress.first_type, start);
    } else if (item == "T1") {
        read_type_of(operand(op, 1));
    } else if (item == "T*") {
        read_types_of(std::span(op.operands).subspan(progress.list_start));
    } else if (item == "<R>" && peek() == '<') {
        op.add_result(op.kind == OpKind::MakeTensorDescriptor ? descriptor_body() : pointer_body());
    } else if (item == "R" || item == "<R>") {
        op.add_result(type());
    } else if (item == "R*") {
        add_results(op, types());
    } else if (item == "same") {
        require_types(op.operands, std::vector(op.operands.size(), op.add_result(type())->type), start);
    } else if (item == "derived") {
        op.add_result(derived_type(op, progress.first_type));
    } else {
        return false;
    }
    return true;
}

bool ModuleReader::group_is_next(Format group) {
    if (group[0][0] == '$' || group[0][0] == '%') {
        return group[0][0] == '$' || peek() == '%';
    }
    const size_t start = here();
    const bool is_next = take(group[0]);
    move_to(start);
    return is_next;
}

/// Groups that stand side by side may come in any order. Returns how many words they take up.
size_t ModuleReader::follow_groups(Format format, Operation& op, Progress& progress) {
    std::vector<Format> unread;
    size_t words = 0;
    for (; words < format.size() && format[words] == "?("; words += unread.back().size() + 2) {
        unread.push_back(group_at(format.subspan(words)));
    }
    for (auto group = unread.begin(); group != unread.end();) {
        const size_t start = here();
        if (group_is_next(*group)) {
            follow(*group, op, progress);
        }
        if (here() == start) {
            ++group;
        } else {
            unread.erase(group);
            group = unread.begin();
        }
    }
    return words;
}

void ModuleReader::follow(Format format, Operation& op, Progress& progress) {
    for (size_t i = 0; i < format.size() && !progress.is_done; ++i) {
        const std::string_view item = format[i];
        if (item == "?(") {
            i += follow_groups(format.subspan(i), op, progress) - 1;
        } else if (item == "%") {
            op.operands.push_back(names_.read_use());
        } else if (item == "%1") {
            op.operands.insert(op.operands.begin() + 1, names_.read_use());
        } else if (item[0] == '%') {
            progress.list_start = op.operands.size();
            read_uses(op.operands);
        } else if (item[0] == '$') {
            read_own_attribute(op, item.substr(1));
        } else if (item == "attrs") {
            optional_dictionary(op.attributes);
        } else if (item == "^") {
            read_successor(op);
        } else if (!follow_type_word(item, op, progress)) {
            expect(item);
        }
    }
}

void ModuleReader::read_successor(Operation& op) {
    Successor& successor = op.successors.emplace_back(Successor{names_.read_successor(), {}});
    if (take("(")) {
        read_uses(successor.arguments);
        expect(":");
        read_types_of(successor.arguments);
        expect(")");
    }
}

}  // namespace tilework::triton
