// Reads the ops whose syntax the table cannot describe.

#include <array>

#include "tilework/triton/ir/op_rules.hpp"
#include "tilework/triton/syntax/module_reader.hpp"

namespace tilework::triton {

void ModuleReader::read_custom(Operation& op) {
    switch (op.kind) {
        case OpKind::Module: read_module(op); break;
        case OpKind::Func: read_function(op); break;
        case OpKind::For: read_for(op); break;
        case OpKind::If: read_if(op); break;
        case OpKind::While: read_while(op); break;
        case OpKind::Select: read_select(op); break;
        default: read_scaled_dot(op); break;
    }
}

void ModuleReader::read_attributes_clause(Operation& op) {
    if (take("attributes")) {
        if (peek() != '{') {
            expected("'{'");
        }
        optional_dictionary(op.attributes);
    }
}

void ModuleReader::read_module(Operation& op) {
    if (peek() == '@') {
        set_attribute(op, "sym_name", {symbol()});
    }
    read_attributes_clause(op);
    read_region(op, 0);
    if (op.regions[0].empty()) {
        op.add_block(0);
    }
}

void ModuleReader::read_function(Operation& op) {
    if (const std::string_view visibility = word(); !visibility.empty()) {
        set_attribute(op, "sym_visibility", {std::string(visibility)});
    }
    set_attribute(op, "sym_name", {symbol()});
    FunctionType signature;
    std::vector<NewName> arguments;
    Block& entry = op.add_block(0);
    const auto read_list = [&](std::string_view key, std::vector<Type>& listed, bool has_names) {
        std::vector<Attribute> dictionaries;
        bool has_any = false;
        list_until(")", [&] {
            auto& dictionary = dictionaries.emplace_back().value.emplace<Attributes>();
            if (has_names) {
                arguments.push_back(read_argument(entry, &dictionary));
                listed.push_back(entry.arguments.back()->type);
            } else {
                listed.push_back(type());
                optional_dictionary(dictionary);
            }
            has_any = has_any || !dictionary.empty();
        });
        if (has_any) {
            set_attribute(op, key, {std::move(dictionaries)});
        }
    };
    expect("(");
    read_list("arg_attrs", signature.inputs, peek() == '%');
    if (take("->")) {
        if (take("(")) {
            read_list("res_attrs", signature.results, false);
        } else {
            signature.results = {type()};
        }
    }
    set_attribute(op, "function_type", {std::move(signature)});
    read_attributes_clause(op);
    if (peek() != '{') {
        // Its arguments' locations are still to be filled in.
        bodiless_.splice(bodiless_.end(), op.regions[0]);
        return;
    }
    read_region(op, 0, arguments);
    if (op.regions[0].empty()) {
        op.add_block(0);
    }
}

/// `(%argument = %operand, ...)`, after its first bracket.
void ModuleReader::read_assignments(Operation& op, std::vector<NewName>& arguments) {
    list_until(")", [&] {
        arguments.push_back(read_new_name());
        expect("=");
        op.operands.push_back(names_.read_use());
    });
}

void ModuleReader::read_for(Operation& op) {
    if (take("unsigned")) {
        set_attribute(op, "unsignedCmp", {});
    }
    std::vector<NewName> arguments{read_new_name()};
    for (const char* before : {"=", "to", "step"}) {
        expect(before);
        op.operands.push_back(names_.read_use());
    }
    if (take("iter_args")) {
        expect("(");
        read_assignments(op, arguments);
        expect("->");
        const size_t start = here();
        add_results(op, result_types());
        require_types(std::span(op.operands).subspan(3), types_of(op.results), start);
    }
    const size_t start = here();
    Block& body = op.add_block(0);
    const Type counter = body.add_argument(take(":") ? type() : Type::index())->type;
    require_types(std::span(op.operands).first(3), std::vector(3, counter), start);
    for (const auto& result : op.results) {
        body.add_argument(result->type);
    }
    read_yielding_region(op, 0, arguments);
    optional_dictionary(op.attributes);
}

void ModuleReader::read_if(Operation& op) {
    op.operands.push_back(names_.read_use());
    if (take("->")) {
        add_results(op, result_types());
    }
    op.regions.resize(2);
    read_yielding_region(op, 0);
    if (take("else")) {
        read_yielding_region(op, 1);
    }
    optional_dictionary(op.attributes);
}

void ModuleReader::read_while(Operation& op) {
    std::vector<NewName> arguments;
    if (take("(")) {
        read_assignments(op, arguments);
    }
    expect(":");
    op.regions.resize(2);
    Block& before = op.add_block(0);
    for (const Type& input : read_signature(op).inputs) {
        before.add_argument(input);
    }
    read_region(op, 0, arguments);
    expect("do");
    read_region(op, 1);
    read_attributes_clause(op);
}

void ModuleReader::read_select(Operation& op) {
    read_uses(op.operands);
    optional_dictionary(op.attributes);
    expect(":");
    const size_t start = here();
    const Type first = type();
    const bool has_two = take(",");
    const Type result = op.add_result(has_two ? type() : first)->type;
    require_types(op.operands, {has_two ? first : Type::integer(1), result, result}, start);
}

void ModuleReader::read_scaled_dot(Operation& op) {
    std::array<Value*, 2> scales{};
    for (Value*& scale : scales) {
        op.operands.push_back(names_.read_use());
        scale = take("scale") ? names_.read_use() : nullptr;
        expect(",");
    }
    static const auto middle = words_of("% lhs = $a_elem_type rhs = $b_elem_type attrs :");
    Progress progress;
    follow(middle, op, progress);
    IntegerArray sizes{Type(), {1, 1, 1}};
    for (size_t side = 0; side < scales.size(); ++side) {
        read_type_of(op.operands[side]);
        sizes.values.push_back(scales.at(side) != nullptr ? 1 : 0);
        if (scales.at(side) != nullptr) {
            expect(",");
            read_type_of(op.operands.emplace_back(scales.at(side)));
        }
        expect(side == 0 ? "*" : "->");
    }
    op.add_result(type());
    set_attribute(op, "operandSegmentSizes", {std::move(sizes)});
}

}  // namespace tilework::triton
